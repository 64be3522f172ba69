/* Signed distances found with none of the engine's code: by Qhull on the Minkowski difference of
   polytopes, and by a search over directions for curved shapes. */
#pragma once

#include <abut/abut.h>

#include <math.h>

typedef struct Point {
    double x, y, z;
} Point;

static inline Point point_of(const double *v) {
    return (Point){v[0], v[1], v[2]};
}

static inline Point plus(Point a, double factor, Point b) {
    return (Point){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

static inline Point scaled(double factor, Point a) {
    return (Point){factor * a.x, factor * a.y, factor * a.z};
}

static inline double inner(Point a, Point b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline Point outer(Point a, Point b) {
    return (Point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double norm(Point a) {
    return sqrt(inner(a, a));
}

static inline Point unit(Point a) {
    return norm(a) > 0 ? scaled(1 / norm(a), a) : (Point){1, 0, 0};
}

typedef struct Solid {
    int dimensions;
    abut_shape shape; /* a hull's has no geometry: its points are below */
    const Point *points;
    int point_count;
    bool hosted; /* the engine gets it as a support function */
    abut_pose pose;
    Point axes[3]; /* set by turn_solid */
} Solid;

void turn_solid(Solid *solid);

/* The furthest point along a direction, from the solid's position: in its frame, or the world's. */
Point local_extreme(const Solid *solid, Point direction);
Point extreme(const Solid *solid, Point direction);

/* Half the longest side of its local bounds. */
double solid_size(const Solid *solid);

/* How far a point, given from the solid's position, is from its surface; for a hull, from the
   nearest triangle of its points. */
double off_surface(const Solid *solid, Point point);

/* Every direction shows a gap that the signed distance is no less than. For a plane there is one
   direction, and the given one is not used. */
double gap_along(const Solid *a, const Solid *b, Point direction);

/* The widest gap that the oracle finds. The search also starts from the hint. */
double widest_gap(const Solid *a, const Solid *b, Point hint);
