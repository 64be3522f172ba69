#include "oracle.h"

#include "support/random.h"

#include <libqhull_r/qhull_ra.h>

void turn_solid(Solid *solid) {
    const double *q = solid->pose.rotation, angle = solid->pose.angle;
    const Point v = point_of(q), identity[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const double square = inner(v, v) + q[3] * q[3];
    for (int k = 0; k < 3; k++)
        solid->axes[k] =
            plus(identity[k], 2 / square, outer(v, plus(outer(v, identity[k]), q[3], identity[k])));
    if (solid->dimensions == 3) return;
    solid->axes[0] = (Point){cos(angle), sin(angle), 0};
    solid->axes[1] = (Point){-sin(angle), cos(angle), 0};
    solid->axes[2] = identity[2];
}

static Point outward(const Solid *solid, Point v) {
    return plus(plus(scaled(v.x, solid->axes[0]), v.y, solid->axes[1]), v.z, solid->axes[2]);
}

static Point inward(const Solid *solid, Point v) {
    return (Point){inner(v, solid->axes[0]), inner(v, solid->axes[1]), inner(v, solid->axes[2])};
}

static Point three_sizes(const Solid *solid) {
    const double *size = solid->shape.size;
    return (Point){size[0], size[1], solid->dimensions == 3 ? size[2] : 0};
}

static Point capsule_axis(const Solid *solid) {
    return (Point){0, solid->dimensions == 2, solid->dimensions == 3};
}

Point local_extreme(const Solid *solid, Point d) {
    const double radius = solid->shape.radius, half = solid->shape.length / 2;
    const Point size = three_sizes(solid);
    switch (solid->shape.type) {
    case ABUT_SHAPE_SPHERE:
    case ABUT_SHAPE_CAPSULE:
        return plus(scaled(radius, unit(d)), copysign(half, inner(d, capsule_axis(solid))),
                    capsule_axis(solid));
    case ABUT_SHAPE_BOX:
        return scaled(0.5,
                      (Point){copysign(size.x, d.x), copysign(size.y, d.y), copysign(size.z, d.z)});
    case ABUT_SHAPE_CYLINDER:
        return plus((Point){0, 0, copysign(half, d.z)}, radius, unit((Point){d.x, d.y, 0}));
    case ABUT_SHAPE_CONE: {
        const Point rim = plus((Point){0, 0, -half}, radius, unit((Point){d.x, d.y, 0}));
        return inner(rim, d) > half * d.z ? rim : (Point){0, 0, half};
    }
    case ABUT_SHAPE_ELLIPSOID: {
        const Point ball = unit((Point){size.x * d.x, size.y * d.y, size.z * d.z});
        return (Point){size.x * ball.x, size.y * ball.y, size.z * ball.z};
    }
    default: {
        Point best = solid->points[0];
        for (int i = 1; i < solid->point_count; i++)
            if (inner(solid->points[i], d) > inner(best, d)) best = solid->points[i];
        return best;
    }
    }
}

Point extreme(const Solid *solid, Point direction) {
    return outward(solid, local_extreme(solid, inward(solid, direction)));
}

double solid_size(const Solid *solid) {
    double size = 0;
    for (int k = 0; k < solid->dimensions && solid->shape.type != ABUT_SHAPE_PLANE; k++) {
        const Point axis = {k == 0, k == 1, k == 2};
        const Point width =
            plus(local_extreme(solid, axis), -1, local_extreme(solid, scaled(-1, axis)));
        size = fmax(size, inner(width, axis) / 2);
    }
    return size;
}

/* The point of a segment, or of a triangle, that is nearest the origin. */
static Point on_segment(Point a, Point b) {
    const Point edge = plus(b, -1, a);
    const double along = -inner(a, edge), square = inner(edge, edge);
    return along <= 0 ? a : along >= square ? b : plus(a, along / square, edge);
}

static Point on_triangle(Point a, Point b, Point c) {
    const Point corners[] = {a, b, c, a}, normal = outer(plus(b, -1, a), plus(c, -1, a));
    Point best = a;
    bool inside = norm(normal) > 1e-12 * norm(plus(b, -1, a)) * norm(plus(c, -1, a));
    for (int i = 0; i < 3; i++) {
        const Point near = on_segment(corners[i], corners[i + 1]);
        if (inner(near, near) < inner(best, best)) best = near;
        inside =
            inside && inner(normal, outer(corners[i], plus(corners[i + 1], -1, corners[i]))) > 0;
    }
    return inside ? scaled(inner(normal, a) / inner(normal, normal), normal) : best;
}

static double off_box(Point p, Point half, int dimensions) {
    const Point out = {fabs(p.x) - half.x, fabs(p.y) - half.y,
                       dimensions == 3 ? fabs(p.z) - half.z : -INFINITY};
    const double most = fmax(fmax(out.x, out.y), out.z);
    return most <= 0 ? -most : norm((Point){fmax(out.x, 0), fmax(out.y, 0), fmax(out.z, 0)});
}

static double off_hull(const Solid *solid, Point p) {
    const Point *v = solid->points;
    const int count = solid->point_count;
    double least = INFINITY;
    for (int i = 0; i < count; i++)
        for (int j = i; j < count; j++)
            for (int k = j + (count > 2); k < count; k++)
                least = fmin(least, norm(on_triangle(plus(v[i], -1, p), plus(v[j], -1, p),
                                                     plus(v[k], -1, p))));
    return least;
}

double off_surface(const Solid *solid, Point point) {
    const Point p = inward(solid, point), size = three_sizes(solid);
    const Point section = {hypot(p.x, p.y), p.z, 0};
    const double radius = solid->shape.radius, half = solid->shape.length / 2;
    switch (solid->shape.type) {
    case ABUT_SHAPE_SPHERE:
    case ABUT_SHAPE_CAPSULE: {
        const Point axis = capsule_axis(solid);
        return fabs(norm(on_segment(plus(p, half, axis), plus(p, -half, axis))) - radius);
    }
    case ABUT_SHAPE_BOX:
        return off_box(p, scaled(0.5, size), solid->dimensions);
    case ABUT_SHAPE_CYLINDER:
        return off_box(section, (Point){radius, half, 0}, 2);
    case ABUT_SHAPE_CONE: {
        const Point rim = plus((Point){radius, -half, 0}, -1, section);
        return fmin(norm(on_segment(rim, plus((Point){0, half, 0}, -1, section))),
                    norm(on_segment(rim, plus((Point){0, -half, 0}, -1, section))));
    }
    case ABUT_SHAPE_ELLIPSOID: { /* to first order */
        const double depth = solid->dimensions == 3 ? size.z : 1;
        const Point ball = {p.x / size.x, p.y / size.y, p.z / depth}, u = unit(ball);
        return fabs(norm(ball) - 1) / norm((Point){u.x / size.x, u.y / size.y, u.z / depth});
    }
    case ABUT_SHAPE_PLANE:
        return fabs(inner(size, p) - solid->shape.offset) / norm(size);
    default:
        return off_hull(solid, p);
    }
}

static Point offset_of(const Solid *a, const Solid *b) {
    return plus(point_of(b->pose.position), -1, point_of(a->pose.position));
}

double gap_along(const Solid *a, const Solid *b, Point direction) {
    if (b->shape.type == ABUT_SHAPE_PLANE) {
        const Solid *plane = b;
        b = a, a = plane;
    }
    const bool plane = a->shape.type == ABUT_SHAPE_PLANE;
    const Point n = unit(plane ? outward(a, three_sizes(a)) : direction);
    const double reach = plane ? a->shape.offset / norm(three_sizes(a)) : inner(n, extreme(a, n));
    return inner(n, plus(offset_of(a, b), 1, extreme(b, scaled(-1, n)))) - reach;
}

static bool is_polytope(const Solid *solid) {
    return solid->shape.type <= ABUT_SHAPE_BOX || solid->shape.type == ABUT_SHAPE_HULL;
}

/* A sphere or a capsule is a point or a segment grown by a radius, which changes no normal. */
static int corner_count(const Solid *solid) {
    if (solid->shape.type == ABUT_SHAPE_HULL) return solid->point_count;
    if (solid->shape.type == ABUT_SHAPE_BOX) return 1 << solid->dimensions;
    return solid->shape.type == ABUT_SHAPE_CAPSULE ? 2 : 1;
}

static Point corner(const Solid *solid, int i) {
    if (solid->shape.type == ABUT_SHAPE_HULL) return outward(solid, solid->points[i]);
    if (solid->shape.type != ABUT_SHAPE_BOX)
        return outward(solid, scaled((i - 0.5) * solid->shape.length, capsule_axis(solid)));
    const Point signs = {(i & 1) - 0.5, (i & 2) - 0.5, (i & 4) - 0.5};
    return outward(solid, local_extreme(solid, signs));
}

static Point read_point(const double *v, int dimensions) {
    return (Point){v[0], v[1], dimensions == 3 ? v[2] : 0};
}

/* The normal is that of the nearest facet, or runs from the nearest point of one. */
static double best_facet(qhT *qh, const Solid *a, const Solid *b) {
    const int dimensions = a->dimensions;
    double nearest = INFINITY, shallowest = -INFINITY;
    Point toward = {1, 0, 0}, normal = toward;
    for (facetT *facet = qh->facet_list; facet && facet->next; facet = facet->next) {
        if (facet->offset > shallowest)
            shallowest = facet->offset, normal = read_point(facet->normal, dimensions);
        if (facet->offset <= 0) continue;
        Point v[3];
        for (int k = 0; k < 3; k++)
            v[k] =
                read_point(SETelemt_(facet->vertices, k % dimensions, vertexT)->point, dimensions);
        const Point near = on_triangle(v[0], v[1], v[2]);
        if (norm(near) < nearest) nearest = norm(near), toward = scaled(-1, near);
    }
    return fmax(gap_along(a, b, normal), gap_along(a, b, toward));
}

/* Gives false where Qhull refuses the difference as flat. */
static bool by_qhull(const Solid *a, const Solid *b, double *gap) {
    static FILE *complaints;
    if (!complaints) complaints = fopen("/dev/null", "w");
    const int dimensions = a->dimensions, count = corner_count(a) * corner_count(b);
    if (count <= dimensions) return false;
    double *numbers = malloc(sizeof(Point) * (size_t)count);
    for (int i = 0; i < count; i++) {
        const Point p =
            plus(plus(corner(a, i % corner_count(a)), -1, corner(b, i / corner_count(a))), -1,
                 offset_of(a, b));
        memcpy(numbers + i * dimensions, &p, sizeof p);
    }
    qhT qh;
    qh_zero(&qh, complaints);
    char options[] = "qhull Qt Pp";
    const bool built =
        !qh_new_qhull(&qh, dimensions, count, numbers, False, options, NULL, complaints);
    if (built) *gap = best_facet(&qh, a, b);
    int blocks, bytes;
    qh_freeqhull(&qh, !qh_ALL);
    qh_memfreeshort(&qh, &blocks, &bytes);
    free(numbers);
    return built;
}

static Point wander(Random *random, int dimensions) {
    return (Point){random_between(random, -1, 1), random_between(random, -1, 1),
                   dimensions == 3 ? random_between(random, -1, 1) : 0};
}

/* Random steps, which lengthen when they help and shorten when they do not. */
static double ascend(const Solid *a, const Solid *b, Point direction, double step, Random *random) {
    double best = gap_along(a, b, direction);
    for (int i = 0; i < 150 && step > 1e-6; i++) {
        const Point next = unit(plus(direction, step, wander(random, a->dimensions)));
        const double gap = gap_along(a, b, next);
        step *= gap > best ? 1.5 : 0.85;
        if (gap > best) best = gap, direction = next;
    }
    return best;
}

static double by_search(const Solid *a, const Solid *b, Point hint) {
    Random random = {7};
    Point start = hint;
    double best = -INFINITY;
    for (int i = 0; i < 64; i++) {
        const bool on_axis = i < 4 * a->dimensions;
        const Point direction = on_axis ? scaled(i % 2 - 0.5, (i & 2 ? a : b)->axes[i / 4])
                                        : wander(&random, a->dimensions);
        const double gap = gap_along(a, b, direction);
        if (gap > best) best = gap, start = unit(direction);
    }
    return fmax(ascend(a, b, start, 0.3, &random), ascend(a, b, hint, 0.01, &random));
}

double widest_gap(const Solid *a, const Solid *b, Point hint) {
    if (a->shape.type == ABUT_SHAPE_PLANE || b->shape.type == ABUT_SHAPE_PLANE)
        return gap_along(a, b, hint);
    double gap;
    return is_polytope(a) && is_polytope(b) && by_qhull(a, b, &gap) ? gap : by_search(a, b, hint);
}
