#include "query/pair.h"

bool abut_pair_touches(Gauge *gauge, const abut_shape *a, const Transform *transform_a,
                       const abut_shape *b, const Transform *transform_b, double margin) {
    if (is_concave(a) || is_concave(b))
        return abut_concave_overlap(&gauge->narrow, a, transform_a, b, transform_b, margin);
    Separation unused;
    return abut_convex_separation(&gauge->narrow, a, transform_a, b, transform_b, margin, &unused);
}

bool abut_pair_separation(Gauge *gauge, const abut_shape *a, const Transform *transform_a,
                          const abut_shape *b, const Transform *transform_b, double margin,
                          Separation *separation, abut_parts *parts) {
    *parts = (abut_parts){0, 0};
    if (!is_concave(a) && !is_concave(b))
        return abut_convex_separation(&gauge->narrow, a, transform_a, b, transform_b, margin,
                                      separation);
    PartContact deepest;
    const abut_status status = abut_concave_deepest(&gauge->narrow, gauge->scratch, a, transform_a,
                                                    b, transform_b, margin, &deepest);
    if (status != ABUT_OK) gauge->status = status;
    if (status != ABUT_OK || deepest.manifold.point_count == 0) return false;

    const abut_point *point = &deepest.manifold.points[0];
    const Vec3 normal = vec3_load(deepest.manifold.normal), middle = vec3_load(point->position);
    *separation = (Separation){normal, deepest.manifold.distance,
                               add_scaled(middle, normal, -point->distance / 2),
                               add_scaled(middle, normal, point->distance / 2)};
    *parts = deepest.parts;
    return true;
}
