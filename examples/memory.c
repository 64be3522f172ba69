/* Measures the memory that a tree and some worlds take, with a host's counting allocator. */
#include <abut/abut.h>
#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 8 };

/* Each block is led by its size. With more than one thread, the count would have to be atomic. */
static void *allocate(void *bytes, size_t size) {
    size_t *block = malloc(sizeof *block + size);
    if (!block) return NULL;
    *block = size;
    *(size_t *)bytes += size;
    return block + 1;
}

static void release(void *bytes, void *start) {
    size_t *block = (size_t *)start - 1;
    *(size_t *)bytes -= *block;
    free(block);
}

static void must(abut_status status) {
    if (status != ABUT_OK) exit(fprintf(stderr, "%s\n", abut_last_error()) != 0);
}

/* Bodies 1 across, scattered through four times their number of unit cubes. */
typedef struct Gas {
    size_t count;
    double (*min)[3], (*max)[3];
} Gas;

static void drift(Gas gas, int frame) {
    const double side = cbrt(4.0 * (double)gas.count);
    uint64_t state = 1;
    for (size_t i = 0; i < gas.count; i++)
        for (int k = 0; k < 3; k++) {
            state = state * 6364136223846793005u + 1;
            const double speed = (double)(state >> 30 & 7) * 0.004;
            gas.min[i][k] = side * (double)(state >> 40) * 0x1p-24 + speed * frame;
            gas.max[i][k] = gas.min[i][k] + 1;
        }
}

static void print_row(const char *name, Gas gas, size_t pairs, size_t bytes) {
    printf("| %s | %.1f | %zu |\n", name, (double)pairs / (double)gas.count, bytes / gas.count);
}

static void measure_tree(Gas gas) {
    size_t bytes = 0, count = 0;
    abut_tree_def def = abut_tree_defaults();
    def.threads = 1, def.allocator = (abut_allocator){allocate, release, &bytes};
    abut_tree *tree;
    must(abut_tree_create(&def, &tree));
    for (int frame = 0; frame < FRAMES; frame++) {
        const abut_pair *pairs;
        drift(gas, frame);
        must(abut_tree_set(tree, gas.count, NULL, abut_f64(*gas.min, 0), abut_f64(*gas.max, 0)));
        must(abut_tree_pairs(tree, &pairs, &count));
    }
    print_row("tree", gas, count, bytes);
    abut_tree_destroy(tree);
}

static void measure_world(const char *name, Gas gas, abut_shape shape, uint32_t report,
                          bool solve) {
    size_t bytes = 0;
    abut_world_def def = abut_world_defaults();
    def.threads = 1, def.allocator = (abut_allocator){allocate, release, &bytes};
    def.report = report;
    abut_world *world;
    must(abut_world_create(&def, &world));
    abut_body_def *bodies = malloc(gas.count * sizeof *bodies);
    for (size_t i = 0; bodies && i < gas.count; i++)
        bodies[i] = abut_body_defaults(), bodies[i].shape = shape;
    must(abut_world_add(world, gas.count, NULL, bodies));
    free(bodies);

    const abut_contacts *contacts = NULL;
    for (int frame = 0; frame < FRAMES; frame++) {
        drift(gas, frame);
        must(abut_world_set_poses(world, gas.count, NULL, abut_f64(*gas.min, 0), (abut_view){0}));
        must(abut_world_detect(world, &contacts));
    }
    print_row(name, gas, contacts->count, bytes);
    if (solve) {
        must(abut_world_correct(world, NULL, NULL));
        print_row("and a correction", gas, contacts->count, bytes);
        must(abut_world_settle(world, NULL, NULL));
        print_row("and a settle", gas, contacts->count, bytes);
    }
    abut_world_destroy(world);
}

int main(int argc, char **argv) {
    Gas gas = {argc > 1 ? strtoul(argv[1], NULL, 10) : 100000};
    gas.min = gas.count ? calloc(gas.count, 2 * sizeof *gas.min) : NULL;
    if (!gas.min) return fprintf(stderr, "usage: %s [a count that fits in memory]\n", argv[0]) != 0;
    gas.max = gas.min + gas.count;
    const abut_shape ball = abut_sphere(0.5);
    printf("| what | pairs or contacts per body | bytes per body |\n|---|---|---|\n");
    measure_tree(gas);
    measure_world("world of spheres, without points", gas, ball, 0, false);
    measure_world("with points", gas, ball, ABUT_REPORT_POINTS, false);
    measure_world("and events", gas, ball, ABUT_REPORT_POINTS | ABUT_REPORT_EVENTS, true);
    measure_world("world of boxes, with points", gas, abut_box(1, 1, 1), ABUT_REPORT_POINTS, false);
    free(gas.min);
    return 0;
}
