/* Both C and C++. Spheres of radius 0.5 whose centres are 0.85 apart overlap by 0.15. */
#include <abut/abut.h>

#include <stdio.h>

int main(void) {
    abut_body_def bodies[2] = {abut_body_defaults(), abut_body_defaults()};
    bodies[0].shape = bodies[1].shape = abut_sphere(0.5);
    bodies[1].pose = abut_pose_at(0.85, 0, 0);

    const abut_world_def def = abut_world_defaults();
    abut_world *world = NULL;
    const abut_contacts *contacts = NULL;
    if (abut_world_create(&def, &world) || abut_world_add(world, 2, NULL, bodies) ||
        abut_world_detect(world, &contacts)) {
        fprintf(stderr, "%s\n", abut_last_error());
        return 1;
    }
    const bool right = contacts->count == 1 && fabs(contacts->items[0].distance + 0.15) < 1e-12;
    abut_world_destroy(world);
    return right && strcmp(abut_version(), ABUT_VERSION) == 0 ? 0 : 1;
}
