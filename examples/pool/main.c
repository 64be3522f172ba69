/* Finds the contacts of a lattice of balls on the host's own threads, with no need of OpenMP. */
#include "pool.h"

#include <abut/abut.h>
#include <stdio.h>

enum { THREADS = 4, SIDE = 30 };

static abut_status count_contacts(abut_world *world) {
    abut_body_def ball = abut_body_defaults();
    ball.shape = abut_sphere(0.51);
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        const int x = i % SIDE, y = i / SIDE % SIDE, z = i / SIDE / SIDE;
        ball.pose = abut_pose_at(x, y, z);
        const abut_status status = abut_world_add(world, 1, NULL, &ball);
        if (status != ABUT_OK) return status;
    }
    const abut_contacts *contacts;
    const abut_status status = abut_world_detect(world, &contacts);
    if (status == ABUT_OK) printf("%zu contacts\n", contacts->count);
    return status;
}

int main(void) {
    Pool *pool = pool_create(THREADS);
    if (!pool) {
        fprintf(stderr, "The threads could not be started\n");
        return 1;
    }
    abut_world_def def = abut_world_defaults();
    def.threads = THREADS;
    def.pool = (abut_pool){pool_parallel_for, pool};

    abut_world *world = NULL;
    const bool failed = abut_world_create(&def, &world) || count_contacts(world);
    if (failed) fprintf(stderr, "%s\n", abut_last_error());
    abut_world_destroy(world);
    pool_destroy(pool);
    return failed;
}
