#include "support/worlds.h"

static const abut_view none = {0};

Test(bodies, read_back_as_given) {
    abut_world *world = world_from(reporting_def(3));
    abut_body_def body = body_at(abut_capsule(0.5, 2), 1, 2, 3);
    body.pose.rotation[0] = 0.6, body.pose.rotation[3] = 0.8004;
    body.mass = 7, body.margin = 0.25, body.priority = -3, body.actor = 9;
    body.category = UINT64_C(1) << 63, body.mask = 5;
    body.self_collision = body.anchored = body.sensor = true, body.enabled = false;
    add_body(world, 70000, body);
    const abut_body_def read = body_of(world, 70000);
    cr_assert(same_bytes(&read, &body, offsetof(abut_body_def, sensor) + 1));
    abut_world_destroy(world);
}

Test(bodies, null_ids_follow_the_highest_in_use) {
    abut_world *world = world_from(reporting_def(3));
    const abut_body_def two[] = {abut_body_defaults(), abut_body_defaults()};
    CHECK_OK(abut_world_add(world, 2, NULL, two));
    CHECK_OK(abut_world_add(world, 2, (uint32_t[]){9000000, 50000}, two));
    CHECK_OK(abut_world_remove(world, 1, (uint32_t[]){9000000}));
    CHECK_OK(abut_world_add(world, 2, NULL, two));
    uint32_t ids[5];
    CHECK_FAILS(abut_world_get_ids(world, 4, ids), ABUT_INVALID_ARGUMENT, "capacity");
    CHECK_OK(abut_world_get_ids(world, 5, ids));
    cr_assert(same_bytes(ids, (uint32_t[]){0, 1, 50000, 50001, 50002}, sizeof ids));
    abut_world_destroy(world);
}

Test(bodies, poses_come_from_strided_floats_and_bounds_follow_them) {
    abut_world *world = world_from(reporting_def(2));
    for (uint32_t id = 0; id < 2; id++) add_body(world, id, body_at(abut_box(4, 2, 0), 0, 0, 0));
    const float rows[2][5] = {{10, 20, 0}, {-1, -2, 1.5707964f}};
    CHECK_OK(abut_world_set_poses(world, 2, NULL, abut_f32(rows[0], sizeof *rows),
                                  abut_f32(rows[0] + 2, sizeof *rows)));
    double min[2][2], max[2][2], angles[2];
    CHECK_OK(abut_world_get_bounds(world, 2, NULL, abut_out_f64(*min, 0), abut_out_f64(*max, 0)));
    cr_assert(min[0][0] == 8 && max[0][0] == 12 && min[0][1] == 19 && max[0][1] == 21);
    CHECK_NEAR(max[1][0], 0, 1e-6);
    CHECK_NEAR(max[1][1], 0, 1e-6);
    CHECK_OK(abut_world_get_poses(world, 2, NULL, abut_out_f64(NULL, 0), abut_out_f64(angles, 0)));
    cr_assert(angles[1] == rows[1][2]);
    abut_world_destroy(world);
}

Test(bodies, a_batch_with_one_bad_row_changes_nothing) {
    abut_world *world = world_from(reporting_def(3));
    abut_body_def two[] = {body_at(abut_sphere(1), 0, 0, 0), body_at(abut_sphere(-1), 5, 0, 0)};
    CHECK_FAILS(abut_world_add(world, 2, NULL, two), ABUT_INVALID_ARGUMENT, "row 1: radius is neg");
    two[1].shape.radius = 1, two[1].mass = 0;
    CHECK_FAILS(abut_world_add(world, 2, NULL, two), ABUT_INVALID_ARGUMENT, "row 1: mass");
    two[1].mass = 1;
    CHECK_FAILS(abut_world_add(world, 2, (uint32_t[]){3, 3}, two), ABUT_INVALID_ARGUMENT,
                "repeated");
    CHECK_FAILS(abut_world_add(world, 2, (uint32_t[]){3, 4000000000u}, two), ABUT_LIMIT_EXCEEDED,
                "max_id");
    cr_assert_eq(abut_world_count(world), 0);

    CHECK_OK(abut_world_add(world, 2, NULL, two));
    const double positions[] = {9, 9, 9, 1, NAN, 1}, rotations[] = {1, 0, 0, 0, 0, 0, 0, 1.01};
    CHECK_FAILS(abut_world_set_poses(world, 2, NULL, abut_f64(positions, 0), none),
                ABUT_INVALID_ARGUMENT, "positions, row 1");
    CHECK_FAILS(abut_world_set_poses(world, 2, NULL, none, abut_f64(rotations, 0)),
                ABUT_INVALID_ARGUMENT, "rotations, row 1");
    CHECK_FAILS(abut_world_set_poses(world, 1, NULL, none, none), ABUT_INVALID_ARGUMENT, "null");
    CHECK_FAILS(abut_world_remove(world, 2, (uint32_t[]){0, 7}), ABUT_INVALID_ARGUMENT,
                "7 is unknown");
    CHECK_FAILS(
        abut_world_set_shapes(world, 2, NULL, (abut_shape[]){abut_sphere(3), abut_sphere(NAN)}),
        ABUT_INVALID_ARGUMENT, "shapes, row 1");
    CHECK_FAILS(abut_world_set_property(world, ABUT_PROPERTY_PRIORITY, 2, NULL,
                                        abut_f64((double[]){1, 0.5}, 0)),
                ABUT_INVALID_ARGUMENT, "row 1: priority");
    const abut_body_def first = body_of(world, 0);
    cr_assert(same_bytes(&first, two, offsetof(abut_body_def, sensor)));
    abut_world_destroy(world);
}

Test(bodies, every_property_reads_back) {
    abut_world *world = world_from(reporting_def(3));
    add_body(world, 0, abut_body_defaults());
    const double values[] = {2.5, 0.125, -7, 4000000000.0, 1, 1, 0, 1};
    for (int i = 0; i < 8; i++) set_number(world, 0, (abut_property)i, values[i]);
    for (int i = 0; i < 8; i++) {
        double value;
        CHECK_OK(
            abut_world_get_property(world, (abut_property)i, 1, NULL, abut_out_f64(&value, 0)));
        cr_assert_eq(value, values[i]);
    }
    const abut_body_def body = body_of(world, 0);
    cr_assert(body.mass == 2.5 && body.priority == -7 && body.sensor && !body.enabled);
    abut_world_destroy(world);
}

static void unit_ball(void *context, const double direction[3], double point[3]) {
    (void)context;
    memcpy(point, direction, 3 * sizeof *point);
}

static void count_release(void *context) {
    ++*(int *)context;
}

Test(bodies, geometry_lives_as_long_as_a_body_has_it) {
    int released = 0;
    abut_support_def def = abut_support_defaults();
    def.support = unit_ball, def.release = count_release, def.context = &released;
    abut_world *world = world_from(reporting_def(3));
    for (uint32_t id = 0; id < 3; id++) {
        abut_geometry *ball;
        CHECK_OK(abut_support_create(&def, &ball));
        add_body(world, id, body_at(abut_shape_of(ball), id, 0, 0));
        abut_geometry_release(ball);
    }
    const abut_body_def swapped[] = {body_of(world, 1), body_of(world, 0)};
    CHECK_OK(abut_world_set_bodies(world, 2, NULL, swapped));
    CHECK_OK(
        abut_world_set_shapes(world, 2, NULL, (abut_shape[]){swapped[1].shape, swapped[0].shape}));
    cr_assert_eq(released, 0);
    CHECK_OK(abut_world_set_shapes(world, 1, NULL, (abut_shape[]){abut_sphere(1)}));
    cr_assert_eq(released, 1);
    CHECK_OK(abut_world_remove(world, 1, (uint32_t[]){1}));
    cr_assert_eq(released, 2);
    abut_world_destroy(world);
    cr_assert_eq(released, 3);
}

Test(bodies, a_def_from_an_older_header_gets_the_newer_defaults) {
    enum { OLD = offsetof(abut_body_def, margin) };
    abut_body_def body = body_at(abut_sphere(1), 0, 0, 0);
    uint64_t rows[2][OLD / sizeof(uint64_t)];
    body.size = OLD;
    for (int i = 0; i < 2; i++) body.mass = i + 2, memcpy(rows[i], &body, OLD);
    abut_world *world = world_from(reporting_def(3));
    CHECK_OK(abut_world_add(world, 2, NULL, (const abut_body_def *)(void *)rows));
    cr_assert(body_of(world, 1).mass == 3 && body_of(world, 1).enabled);
    abut_world_destroy(world);
}

Test(settings, bad_ones_are_refused) {
    abut_world *world = world_from(reporting_def(3));
    add_body(world, 10, abut_body_defaults());
    abut_world_def defs[7];
    for (int i = 0; i < 7; i++) defs[i] = reporting_def(3);
    defs[0].dimensions = 2, defs[1].margin = -1, defs[2].period[1] = NAN, defs[3].max_id = 9;
    defs[4].walls.min[0] = 1, defs[4].walls.max[0] = 0;
    defs[5].walls.max[2] = 1, defs[5].period[2] = 4;
    defs[6].report = 64;
    const char *words[] = {"dimensions", "margin", "period", "max_id", "walls", "period", "report"};
    for (int i = 0; i < 7; i++)
        CHECK_FAILS(abut_world_set_def(world, &defs[i]), ABUT_INVALID_ARGUMENT, words[i]);
    abut_world_destroy(world);
}
