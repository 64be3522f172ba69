/* Any points: the hull's corners are among them, it reaches as far as they do, and it is closed. */
#include "bytes.h"

enum { MAX_POINTS = 200 };

static double reach(const double *points, size_t count, const double *direction) {
    double most = -INFINITY;
    for (const double *p = points; p < points + 3 * count; p += 3)
        most = fmax(most, p[0] * direction[0] + p[1] * direction[1] + p[2] * direction[2]);
    return most;
}

static bool is_among(const double *point, const double *points, size_t count) {
    for (const double *p = points; p < points + 3 * count; p += 3)
        if (p[0] == point[0] && p[1] == point[1] && p[2] == point[2]) return true;
    return false;
}

/* Along each face's normal, where a lost point would stick out. */
static void check_faces(const abut_hull_data *hull, const double *points, size_t count,
                        double allowed) {
    for (size_t face = 0; face < hull->face_count; face++) {
        const uint32_t *corners = hull->corners + hull->face_starts[face];
        const uint32_t sides = hull->face_starts[face + 1] - hull->face_starts[face];
        double normal[3] = {0};
        CHECK(sides >= 3);
        for (uint32_t i = 0; i < sides; i++) {
            CHECK(corners[i] < hull->point_count);
            const double *a = hull->points + 3 * corners[i],
                         *b = hull->points + 3 * corners[(i + 1) % sides];
            for (int k = 0; k < 3; k++)
                normal[k] += (a[(k + 1) % 3] - b[(k + 1) % 3]) * (a[(k + 2) % 3] + b[(k + 2) % 3]);
        }
        CHECK(reach(points, count, normal) - reach(hull->points, hull->point_count, normal) <=
              allowed * hypot(normal[0], hypot(normal[1], normal[2])));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes bytes = {data, size};
    const int dimensions = 3 - (choose(&bytes, 4) == 3);
    const double unit = pow(10, (double)choose(&bytes, 25) - 12);
    const double flatness = ldexp(1, -(int)choose(&bytes, 64)), tilt = number(&bytes);
    double points[MAX_POINTS][3] = {{0}};
    size_t count = 0;
    do {
        double *point = points[count++];
        for (int k = 0; k < dimensions; k++) point[k] = unit * number(&bytes);
        point[dimensions - 1] = flatness * point[dimensions - 1] + tilt * point[0];
    } while (bytes.size > 0 && count < MAX_POINTS);

    abut_geometry *made;
    abut_hull_data hull;
    CHECK_OK(abut_hull_create(dimensions, count, abut_f64(*points, sizeof *points), NULL, &made));
    CHECK_OK(abut_hull_get(made, &hull));
    CHECK(hull.point_count >= 1);
    for (size_t i = 0; i < hull.point_count; i++)
        CHECK(is_among(hull.points + 3 * i, *points, count));
    const double allowed = 1e-7 * unit;
    for (int code = 0; code < 27; code++) {
        const int steps[3] = {code % 3, code / 3 % 3, code / 9};
        const double direction[3] = {steps[0] - 1, steps[1] - 1, steps[2] - 1};
        CHECK(reach(*points, count, direction) - reach(hull.points, hull.point_count, direction) <=
              allowed);
    }
    check_faces(&hull, *points, count, allowed);

    /* Every point is in the shape that the narrow phase sees. */
    const abut_shape shapes[2] = {abut_shape_of(made), abut_sphere(0)};
    for (size_t i = 0; i < count; i += 1 + count / 8) {
        const abut_pose poses[2] = {abut_pose_at(0, 0, 0),
                                    abut_pose_at(points[i][0], points[i][1], points[i][2])};
        abut_manifold found;
        CHECK_OK(abut_collide(dimensions, shapes, poses, shapes + 1, poses + 1, INFINITY, &found));
        CHECK(found.distance <= allowed);
    }
    abut_geometry_release(made);
    return 0;
}
