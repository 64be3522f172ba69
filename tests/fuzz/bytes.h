/* A fuzzer's bytes as choices, numbers and shapes. Numbers are multiples of 1/8, some off by a
   hair, so that touching, parallel and coincident cases are the common ones. */
#pragma once

#include <abut/abut.h>

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (condition) break;                                                                      \
        fprintf(stderr, "%s:%d: %s (%s)\n", __FILE__, __LINE__, #condition, abut_last_error());    \
        abort();                                                                                   \
    } while (0)
#define CHECK_OK(call) CHECK((call) == ABUT_OK)

typedef struct Bytes {
    const uint8_t *data;
    size_t size;
} Bytes;

/* Below the count, and 0 once the bytes have run out. */
static inline unsigned choose(Bytes *bytes, unsigned count) {
    if (bytes->size == 0) return 0;
    bytes->size--;
    return *bytes->data++ % count;
}

/* From -3 to 3. */
static inline double number(Bytes *bytes) {
    const unsigned code = choose(bytes, 256);
    const double plain = ((double)((code + 24) % 49) - 24) / 8;
    if (code < 196) return plain;
    const double sign = choose(bytes, 2) ? 1 : -1;
    return plain + ldexp(sign * 0.7, -(int)choose(bytes, 56));
}

/* 0, or at least a millionth of the unit. */
static inline double extent(Bytes *bytes, double unit) {
    const double length = fabs(number(bytes));
    return length < 1e-6 ? 0 : unit * length;
}

static inline abut_pose pose(Bytes *bytes, int dimensions, double unit) {
    abut_pose made = abut_pose_at(0, 0, 0);
    for (int k = 0; k < dimensions; k++) made.position[k] = unit * number(bytes);
    if (choose(bytes, 2) == 0) return made;
    double turn[4], square = 0;
    for (int k = 0; k < 4; k++) turn[k] = number(bytes), square += turn[k] * turn[k];
    for (int k = 0; k < 4 && square > 1e-20; k++) made.rotation[k] = turn[k] / sqrt(square);
    made.angle = turn[0] * 2 * acos(0);
    return made;
}

static inline abut_geometry *geometry(Bytes *bytes, int dimensions, double unit, bool concave) {
    double points[8][3];
    uint32_t indices[18];
    abut_mesh_def def = abut_mesh_defaults();
    def.dimensions = dimensions;
    def.point_count = 1 + choose(bytes, 8);
    def.points = abut_f64(*points, sizeof *points);
    for (size_t i = 0; i < 3 * def.point_count; i++)
        points[i / 3][i % 3] = unit * number(bytes) / 2;
    abut_geometry *made = NULL;
    if (!concave) {
        CHECK_OK(abut_hull_create(dimensions, def.point_count, def.points, NULL, &made));
        return made;
    }
    def.part_count = 1 + choose(bytes, 6);
    def.indices = indices;
    for (size_t i = 0; i < 3 * def.part_count; i++)
        indices[i] = choose(bytes, (unsigned)def.point_count);
    return abut_mesh_create(&def, &made) == ABUT_OK ? made : NULL;
}

enum { CONVEX_KINDS = 8, ALL_KINDS = 9 };

/* The caller releases its geometry. */
static inline abut_shape shape(Bytes *bytes, int dimensions, double unit, unsigned kinds) {
    const unsigned kind = choose(bytes, kinds);
    if (kind >= ABUT_SHAPE_HULL) {
        abut_geometry *made = geometry(bytes, dimensions, unit, kind > ABUT_SHAPE_HULL);
        return made ? abut_shape_of(made) : abut_sphere(unit);
    }
    const double x = extent(bytes, unit), y = extent(bytes, unit), z = extent(bytes, unit);
    switch (kind) {
    case ABUT_SHAPE_SPHERE:
        return abut_sphere(x / 2);
    case ABUT_SHAPE_CAPSULE:
        return abut_capsule(x / 2, y);
    case ABUT_SHAPE_CYLINDER:
        return dimensions == 3 ? abut_cylinder(x / 2, y) : abut_box(x, y, 0);
    case ABUT_SHAPE_CONE:
        return dimensions == 3 ? abut_cone(x / 2, y) : abut_sphere(x);
    case ABUT_SHAPE_ELLIPSOID:
        return abut_ellipsoid(x / 2, y / 2, z / 2);
    case ABUT_SHAPE_PLANE:
        return abut_plane(x / unit, 1, z / unit, -y);
    default:
        return abut_box(x, y, z);
    }
}
