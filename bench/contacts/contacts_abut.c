/* abut's world. */
#include "support/body_world.h"

static void *create(const void *bodies, int threads) {
    abut_shape shapes[HULL_KINDS];
    for (int i = 0; i < HULL_KINDS; i++) shapes[i] = body_shape(bodies, i);
    return body_world_create(bodies, shapes, threads);
}

BENCH_REGISTER(abut) {
    static const Finder finder = {create, body_world_find, body_world_destroy};
    add_contact_finder("abut", &finder);
}
