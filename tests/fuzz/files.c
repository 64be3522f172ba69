/* Any bytes: a reader refuses them with a message, or gives bodies that a world takes and that read
   back from what is written. */
#include "bytes.h"
#include "files/contacts_json.h"

enum { MAX_DETECTED = 64 };

static void check_written(const Document *document) {
    const size_t dimensions = (size_t)document->world.dimensions;
    double *positions = calloc(document->count * dimensions + 1, sizeof *positions);
    CHECK(positions);
    for (size_t i = 0; i < document->count * dimensions; i++)
        positions[i] = document->bodies[i / dimensions].pose.position[i % dimensions];

    char *text;
    size_t size;
    Problem problem;
    Document again;
    FILE *out = open_memstream(&text, &size);
    CHECK(document_write(document, positions, 0, out, &problem));
    fclose(out);
    CHECK(document_read(&again, text, size, NULL, &problem) && again.count == document->count);
    for (size_t i = 0; i < document->count * dimensions; i++)
        CHECK(again.bodies[i / dimensions].pose.position[i % dimensions] == positions[i]);
    document_free(&again);
    free(text);
    free(positions);
}

static void detect(Document *document) {
    Problem problem;
    abut_world *world;
    const abut_contacts *contacts;
    document->world.report = contacts_report(document);
    if (document->count > MAX_DETECTED || !document_make_world(document, &world, &problem)) return;
    CHECK_OK(abut_world_detect(world, &contacts));
    for (size_t i = 0; i < contacts->count; i++) CHECK(isfinite(contacts->items[i].distance));
    abut_world_destroy(world);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Document document;
    Problem problem = {""};
    if (!document_read(&document, data, size, NULL, &problem)) {
        CHECK(problem.text[0]);
        return 0;
    }
    check_written(&document);
    detect(&document);
    document_free(&document);
    return 0;
}
