/* Contacts whose answers can be worked by hand. */
#include "scene.h"
#include "support/check.h"

#define EIGHTH_TURN 0.78539816339744831

static const abut_pose origin = {.rotation = {0, 0, 0, 1}};

static abut_pose turned(abut_pose pose, int axis, double angle) {
    pose.rotation[axis] = sin(angle / 2);
    pose.rotation[3] = cos(angle / 2);
    pose.angle = angle;
    return pose;
}

static abut_pose lying_at(double x, double y, double z) {
    return turned(abut_pose_at(x, y, z), 1, 2 * EIGHTH_TURN);
}

static abut_manifold collide(int dimensions, abut_shape a, abut_pose pose_a, abut_shape b,
                             abut_pose pose_b, double margin) {
    abut_manifold manifold;
    CHECK_OK(abut_collide(dimensions, &a, &pose_a, &b, &pose_b, margin, &manifold));
    return manifold;
}

/* The area that the points span, or the length if there are two. */
static double spread_of(const abut_manifold *manifold) {
    Point p[4];
    for (int i = 0; i < 4; i++)
        p[i] = plus(point_of(manifold->points[i].position), -1,
                    point_of(manifold->points[0].position));
    if (manifold->point_count < 3) return manifold->point_count == 2 ? norm(p[1]) : 0;
    if (manifold->point_count == 3) return norm(outer(p[1], p[2])) / 2;
    double most = 0;
    for (int i = 1; i < 4; i++)
        most = fmax(most, norm(outer(p[i], plus(p[1 + i % 3], -1, p[1 + (i + 1) % 3]))) / 2);
    return most;
}

static abut_shape hull_box(double x, double y, double z) {
    double corners[8][3];
    for (int i = 0; i < 8; i++)
        memcpy(corners[i],
               &(Point){i & 1 ? x / 2 : -x / 2, i & 2 ? y / 2 : -y / 2, i & 4 ? z / 2 : -z / 2},
               sizeof(Point));
    abut_geometry *hull;
    CHECK_OK(abut_hull_create(3, 8, abut_f64(corners[0], 0), NULL, &hull));
    return abut_shape_of(hull);
}

Test(contact, spheres_overlap_by_their_radii_less_their_distance) {
    const abut_shape ball = abut_sphere(0.5);
    const abut_manifold found = collide(3, ball, origin, ball, abut_pose_at(0.85, 0, 0), 0);
    CHECK_NEAR(found.distance, -0.15, 1e-16);
    CHECK_NEAR(found.normal[0], 1, 0);
    CHECK_NEAR(found.points[0].position[0], 0.425, 1e-16);
    CHECK_NEAR(norm(point_of(collide(2, ball, origin, ball, origin, 0).normal)), 1, 0);
}

Test(contact, the_margin_decides_whether_a_gap_is_reported) {
    const abut_shape cube = abut_box(1, 1, 1);
    const abut_pose beside = abut_pose_at(4, 5, 0);
    CHECK_NEAR(collide(3, cube, origin, cube, beside, 5.001).distance, 5, 1e-14);
    const abut_manifold none = collide(3, cube, origin, cube, beside, 4.999);
    CHECK(none.point_count == 0 && none.distance == INFINITY, "a corner was measured by its axes");
    abut_manifold unused;
    CHECK_FAILS(abut_collide(3, &cube, &origin, &cube, &beside, NAN, &unused),
                ABUT_INVALID_ARGUMENT, "margin is NaN");
    CHECK_FAILS(abut_collide(3, &cube, &origin, NULL, &beside, 0, &unused), ABUT_INVALID_ARGUMENT,
                "b is null");
}

Test(contact, capsule_axes_at_right_angles_parallel_crossing_and_of_no_length) {
    const abut_shape axis = abut_capsule(0, 2), rod = abut_capsule(0.5, 2),
                     dot = abut_capsule(1, 0);
    const abut_pose along_y = turned(abut_pose_at(1, 2, 0), 0, 2 * EIGHTH_TURN);
    CHECK_NEAR(collide(3, axis, lying_at(1, 0, 0), axis, along_y, INFINITY).distance, 1, 1e-15);
    CHECK_NEAR(collide(3, rod, origin, rod, abut_pose_at(0.75, 0, 1), 0).distance, -0.25, 0);
    CHECK_NEAR(collide(3, rod, origin, rod, origin, 0).distance, -1, 0);
    CHECK_NEAR(collide(3, rod, origin, rod, lying_at(0, 0, 0), 0).distance, -1, 1e-15);
    CHECK_NEAR(collide(2, rod, origin, rod, lying_at(0.5, 0, 0), 0).distance, -1.5, 1e-15);
    CHECK_NEAR(collide(3, dot, origin, dot, abut_pose_at(3, 4, 0), 9).distance, 3, 0);
}

Test(contact, planes_that_face_each_other_have_a_gap_and_others_touch) {
    const abut_shape floor = abut_plane(0, 0, 1, 0), wall = abut_plane(1, 0, 0, 2);
    CHECK_NEAR(collide(3, floor, origin, abut_plane(0, 0, -2, -6), origin, 9).distance, 3, 0);
    const abut_manifold corner = collide(3, floor, origin, wall, origin, 0);
    CHECK(corner.point_count == 1 && corner.distance == 0, "they do not touch");
    CHECK_NEAR(norm(plus(point_of(corner.points[0].position), -1, (Point){2, 0, 0})), 0, 1e-15);
    CHECK_NEAR(collide(3, wall, origin, floor, origin, 0).normal[2], -corner.normal[2], 0);
}

typedef struct Resting {
    abut_shape shape;
    abut_pose pose; /* which has it touch the plane z = 0 from above */
    int points;
    double spread;
} Resting;

static bool is_steady(const abut_manifold *before, const abut_manifold *after) {
    for (int i = 0; i < before->point_count; i++) {
        bool kept = false;
        for (int j = 0; j < after->point_count; j++)
            kept |= before->points[i].feature == after->points[j].feature &&
                    norm(plus(point_of(before->points[i].position), -1,
                              point_of(after->points[j].position))) < 0.4;
        if (!kept) return false;
    }
    return true;
}

static void check_resting(abut_shape floor, abut_pose floor_pose, Resting resting) {
    abut_manifold before;
    for (int step = 0; step < 4; step++) {
        const abut_manifold found =
            collide(3, floor, floor_pose, resting.shape, resting.pose, 1e-12);
        CHECK(found.point_count == resting.points, "type %d on %d has %d points at step %d",
              resting.shape.type, floor.type, found.point_count, step);
        CHECK_NEAR(found.distance, -0.01 * step, 2e-5);
        CHECK_NEAR(found.normal[2], 1, 1e-8);
        CHECK_NEAR(spread_of(&found), resting.spread, 0.01);
        CHECK(step == 0 || is_steady(&before, &found), "type %d on %d lost a feature at step %d",
              resting.shape.type, floor.type, step);
        before = found;
        resting.pose.position[0] += 0.03;
        resting.pose.position[2] -= 0.01;
        resting.pose.rotation[0] += step == 2 && resting.points == 4 ? 1e-5 : 0;
    }
}

Test(contact, flat_and_line_contacts_have_spread_points_with_steady_features) {
    Solid cube = {3, abut_box(1, 1, 1), .hosted = true},
          can = {3, abut_cylinder(0.5, 1), .hosted = true};
    const abut_shape owned[] = {hull_box(1, 1, 1), hull_box(9, 9, 2), engine_shape(&cube),
                                engine_shape(&can)};
    const abut_pose standing = abut_pose_at(0, 0, 0.5), lying = lying_at(0, 0, 0.5);
    const abut_pose on_edge = turned(abut_pose_at(0, 0, sqrt(0.5)), 1, EIGHTH_TURN);
    const Resting bodies[] = {
        {abut_box(1, 1, 1), standing, 4, 1},
        {abut_box(1, 1, 1), on_edge, 2, 1},
        {owned[0], standing, 4, 1},
        {owned[0], on_edge, 2, 1},
        {owned[2], standing, 4, 1},
        {owned[2], on_edge, 2, 1},
        {owned[3], lying, 2, 1},
        {abut_capsule(0.5, 2), lying, 2, 2},
        {abut_capsule(0.25, 0.5), standing, 1, 0},
        {abut_cylinder(1, 1), standing, 4, 2},
        {abut_cylinder(0.5, 2), lying, 2, 2},
        {abut_cone(1, 1), standing, 4, 2},
        {abut_cone(1, 1), turned(abut_pose_at(0, 0, sqrt(0.125)), 1, 3 * EIGHTH_TURN), 2, sqrt(2)},
        {abut_ellipsoid(2, 1, 0.5), standing, 1, 0}};
    const abut_shape floors[] = {abut_plane(0, 0, 1, 1), abut_box(9, 9, 2), owned[1],
                                 abut_cylinder(5, 2)};
    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++)
        for (size_t j = 0; j < 4; j++) check_resting(floors[j], abut_pose_at(0, 0, -1), bodies[i]);
    for (int i = 0; i < 4; i++) abut_geometry_release(owned[i].geometry);
}

static void check_meeting(abut_manifold found, int points, double spread) {
    CHECK(found.point_count == points, "%d points, not %d", found.point_count, points);
    CHECK_NEAR(spread_of(&found), spread, 1e-3);
}

Test(contact, shapes_that_overhang_meet_where_they_overlap) {
    const abut_shape cubes[] = {abut_box(1, 1, 1), hull_box(1, 1, 1)}, can = abut_cylinder(1, 1);
    const abut_pose above = abut_pose_at(0, 0, 1), ridge = turned(origin, 1, EIGHTH_TURN);
    for (int i = 0; i < 2; i++) {
        const abut_shape cube = cubes[i];
        check_meeting(collide(3, cube, origin, cube, above, 0), 4, 1);
        check_meeting(collide(3, cube, origin, cube, abut_pose_at(0.5, 0.25, 1), 0), 4, 0.375);
        check_meeting(collide(3, cube, origin, cube, turned(above, 2, EIGHTH_TURN), 0), 4,
                      2 - sqrt(2));
        const abut_pose on_ridge = turned(abut_pose_at(0, 0.5, sqrt(2)), 1, EIGHTH_TURN);
        check_meeting(collide(3, cube, ridge, cube, on_ridge, 1e-12), 2, 0.5);
        check_meeting(collide(3, cube, origin, abut_capsule(0.5, 4), lying_at(0, 0, 0.99), 0), 2,
                      1);
    }
    abut_geometry_release(cubes[1].geometry);
    check_meeting(collide(3, can, origin, can, above, 0), 4, 2);
    check_meeting(collide(3, can, origin, can, abut_pose_at(1.92 * 0.96, 1.92 * 0.28, 1), 0), 4,
                  0.56 * 0.08 / 2);
    check_meeting(collide(3, can, origin, can, abut_pose_at(1.2, 1.59, 0.25), 0), 2, 0.75);
    check_meeting(collide(3, can, origin, abut_box(0.01, 0.01, 1), abut_pose_at(0.91, 0.38, 1), 0),
                  4, 1e-4);
    const abut_shape rod = abut_capsule(0.5, 2), card = abut_box(2, 1, 0);
    check_meeting(collide(3, rod, origin, rod, abut_pose_at(0.9, 0, 0.5), 0), 2, 1.5);
    check_meeting(collide(2, rod, origin, rod, abut_pose_at(0.9, 0.5, 0), 0), 2, 1.5);
    check_meeting(collide(2, card, origin, card, abut_pose_at(0.5, 1, 0), 0), 2, 1.5);
}

/* No polytope of a fixed size tells which face is nearest the middle. */
Test(contact, a_point_near_the_middle_of_a_round_hull_leaves_by_the_nearest_face) {
    enum { COUNT = 3000 };
    static Point points[COUNT];
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        Random random = {5};
        for (int i = 0; i < COUNT; i++) points[i] = random_direction(&random, dimensions);
        Solid ball = {dimensions, {.type = ABUT_SHAPE_HULL}, points, COUNT, .pose = origin};
        Solid speck = {dimensions, abut_capsule(1e-3, 1e-3), .pose = abut_pose_at(1e-6, 0, 0)};
        turn_solid(&ball);
        turn_solid(&speck);
        const abut_shape shape = engine_shape(&ball);
        const abut_manifold found =
            collide(dimensions, shape, ball.pose, speck.shape, speck.pose, 0);
        CHECK_NEAR(found.distance, widest_gap(&ball, &speck, (Point){1, 0, 0}), 1e-9);
        abut_geometry_release(shape.geometry);
    }
}

Test(contact, a_speck_under_the_tip_of_a_huge_cone_leaves_by_its_side) {
    const abut_shape cone = abut_cone(4096, 4096), speck = abut_box(0, 0, 0);
    CHECK_NEAR(collide(3, cone, origin, speck, abut_pose_at(0, 0, 2047.9), 0).distance,
               -0.1 * sqrt(0.5), 4096e-6);
}

/* Their centres are 0.25 + 7e-13 apart along z, and their half heights sum to 0.25. */
Test(contact, curved_shapes_whose_bounds_are_a_hair_apart_do_not_touch) {
    const abut_shape egg = abut_ellipsoid(0.375, 0.125, 0.125), disc = abut_cylinder(0.5375, 0.25);
    const abut_pose below =
        abut_pose_at(0.24999999999894659, 0.24999999998468259, 0.12499999999963908);
    const abut_pose above =
        abut_pose_at(0.25000000000105344, 0.25000000001531736, 0.37500000000036088);
    abut_manifold manifold;
    CHECK_OK(abut_collide(3, &egg, &below, &disc, &above, 0, &manifold));
    cr_assert_eq(manifold.point_count, 0);
    CHECK_OK(abut_collide(3, &egg, &below, &disc, &above, 1e-9, &manifold));
    cr_assert_eq(manifold.point_count, 1);
}
