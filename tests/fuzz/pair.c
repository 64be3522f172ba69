/* Any two convex shapes: the answer is finite, holds in either order, and leads to touching. */
#include "bytes.h"

static bool is_curved(const abut_shape *shape) {
    return shape->type >= ABUT_SHAPE_CYLINDER && shape->type <= ABUT_SHAPE_ELLIPSOID;
}

static abut_manifold collide(int dimensions, const abut_shape *shapes, const abut_pose *poses,
                             int a) {
    abut_manifold found;
    CHECK_OK(
        abut_collide(dimensions, &shapes[a], &poses[a], &shapes[!a], &poses[!a], INFINITY, &found));
    const double *n = found.normal;
    CHECK(isfinite(found.distance) && fabs(n[0] * n[0] + n[1] * n[1] + n[2] * n[2] - 1) < 1e-12);
    CHECK(found.point_count >= 1 && found.point_count <= 2 * (dimensions - 1));
    for (const abut_point *point = found.points; point < found.points + found.point_count; point++)
        CHECK(isfinite(point->position[0] + point->position[1] + point->position[2]) &&
              point->distance >= found.distance);
    return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes bytes = {data, size};
    const int dimensions = 3 - (choose(&bytes, 4) == 3);
    const double unit = pow(10, (double)choose(&bytes, 13) - 6);
    abut_shape shapes[2];
    abut_pose poses[2];
    for (int i = 0; i < 2; i++) {
        shapes[i] = shape(&bytes, dimensions, unit, CONVEX_KINDS);
        poses[i] = pose(&bytes, dimensions, unit);
    }
    /* The promised accuracy, for sizes of up to 2 units, of a gap along a normal. */
    const double allowed = unit * (is_curved(&shapes[0]) || is_curved(&shapes[1]) ? 2e-3 : 2e-5);
    const abut_manifold found = collide(dimensions, shapes, poses, 0);
    CHECK(fabs(collide(dimensions, shapes, poses, 1).distance - found.distance) <= allowed / 5);
    for (int k = 0; k < 3; k++) poses[1].position[k] -= found.distance * found.normal[k];
    if (shapes[0].type != ABUT_SHAPE_PLANE || shapes[1].type != ABUT_SHAPE_PLANE)
        CHECK(fabs(collide(dimensions, shapes, poses, 0).distance) <= allowed);
    abut_geometry_release(shapes[0].geometry);
    abut_geometry_release(shapes[1].geometry);
    return 0;
}
