#include "shell.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[1024], *out, *err;
static json_t *parsed;

void enter_scratch(void) {
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/abut-test-XXXXXX", temporary ? temporary : "/tmp");
    CHECK(mkdtemp(folder) && chdir(folder) == 0, "cannot make %s", folder);
    setenv("SCRATCH", folder, 1);
    setenv("COMMAND_FOLDER", COMMAND_FOLDER, 1);
    setenv("DATA", SOURCE_FOLDER "/tests/cli/data", 1);
    setenv("EXAMPLES", SOURCE_FOLDER "/examples/data", 1);
}

static void forget(void) {
    free(out);
    free(err);
    json_decref(parsed);
    out = err = NULL;
    parsed = NULL;
}

void leave_scratch(void) {
    forget();
    if (system("rm -rf \"$SCRATCH\"") != 0) cr_log_warn("cannot remove %s", folder);
}

static char *take_file(const char *name) {
    FILE *file = fopen(name, "rb");
    if (!file) abort();
    fseek(file, 0, SEEK_END);
    size_t size = (size_t)ftell(file);
    rewind(file);
    char *text = calloc(size + 1, 1);
    if (!text || fread(text, 1, size, file) != size) abort();
    fclose(file);
    return text;
}

void put_file(const char *name, const char *text) {
    FILE *file = fopen(name, "wb");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", name);
}

Run run(const char *command) {
    setenv("COMMAND", command, 1);
    forget();
    int status =
        system("PATH=\"$COMMAND_FOLDER:$PATH\"; (eval \"$COMMAND\") </dev/null >.out 2>.err");
    out = take_file(".out");
    err = take_file(".err");
    return (Run){WIFEXITED(status) ? WEXITSTATUS(status) : -1, out, err};
}

Run done(const char *command) {
    Run result = run(command);
    CHECK(result.status == 0, "%s gave %d: %s", command, result.status, result.err);
    return result;
}

json_t *printed(const char *command) {
    json_error_t error;
    const char *text = done(command).out;
    parsed = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    CHECK(parsed, "%s printed no JSON: %s", command, error.text);
    return parsed;
}

void refused(const char *command, const char *words) {
    Run result = run(command);
    CHECK(result.status == 2 && !*result.out, "%s gave %d, not \"%s\"", command, result.status,
          words);
    CHECK_HOLDS(result.err, words);
}

json_t *at(json_t *json, const char *path) {
    for (const char *part = path; *part;) {
        size_t length = strcspn(part, "/");
        json = json_is_array(json) ? json_array_get(json, strtoul(part, NULL, 10))
                                   : json_object_getn(json, part, length);
        part += length + (part[length] == '/');
    }
    CHECK(json, "nothing at %s", path);
    return json;
}

double number_at(json_t *json, const char *path) {
    CHECK(json_is_number(at(json, path)), "no number at %s", path);
    return json_number_value(at(json, path));
}

const char *pairs_of(json_t *result) {
    static char text[1024];
    json_t *contacts = at(result, "contacts");
    size_t length = 0;
    text[0] = 0;
    for (size_t i = 0; i < json_array_size(contacts) && length + 32 < sizeof text; i++) {
        json_t *contact = json_array_get(contacts, i);
        length += (size_t)snprintf(text + length, 32, "%g-%g ", number_at(contact, "a"),
                                   number_at(contact, "b"));
    }
    return text;
}
