/* The host moves three balls over a floor, and abut says what touches and pushes it apart. */
#include <abut/abut.h>
#include <stdio.h>
#include <stdlib.h>

static void check(abut_status status) {
    if (status == ABUT_OK) return;
    fprintf(stderr, "%s\n", abut_last_error());
    exit(1);
}

int main(void) {
    abut_world *world;
    const abut_world_def def = abut_world_defaults();
    check(abut_world_create(&def, &world));

    abut_body_def bodies[4]; /* ids 0 to 2 are the rows of `at`, and 3 is the floor */
    for (int i = 0; i < 4; i++) {
        bodies[i] = abut_body_defaults();
        bodies[i].shape = i < 3 ? abut_sphere(0.5) : abut_plane(0, 0, 1, 0);
    }
    check(abut_world_add(world, 4, NULL, bodies));

    float at[3][3] = {{0, 0, 1}, {0.85f, 0, 1}, {0.4f, 0, 2}};
    for (int frame = 0; frame < 5; frame++) {
        for (int i = 0; i < 3; i++) at[i][2] -= 0.2f;
        check(abut_world_set_poses(world, 3, NULL, abut_f32(*at, 0), abut_f32(NULL, 0)));

        const abut_contacts *contacts;
        check(abut_world_detect(world, &contacts));
        for (size_t i = 0; i < contacts->count; i++) {
            const abut_contact *c = &contacts->items[i];
            printf("frame %d: %u and %u overlap by %.3f\n", frame, c->a, c->b, -c->distance);
        }

        check(abut_world_correct(world, NULL, NULL));
        check(abut_world_get_poses(world, 3, NULL, abut_out_f32(*at, 0), abut_out_f32(NULL, 0)));
    }
    abut_world_destroy(world);
}
