#include "narrow/manifold.h"

/* A later candidate must win by this factor, so that rounding does not pick among equals. */
#define CLEARLY 1.0001

static Vec3 between(const abut_point *from, const abut_point *to) {
    return sub(vec3_load(to->position), vec3_load(from->position));
}

/* Moves the deepest to the front and leaves out repeats. Gives how many are left. */
static int drop_repeats(const Candidates *candidates) {
    abut_point *points = candidates->points;
    const abut_point deepest = points[candidates->deepest];
    for (int i = candidates->deepest; i > 0; i--) points[i] = points[i - 1];
    points[0] = deepest;
    int count = 1;
    for (int i = 1; i < candidates->count; i++) {
        bool repeated = false;
        for (int j = 0; j < count; j++) {
            const Vec3 apart = between(&points[j], &points[i]);
            repeated |= dot(apart, apart) <= candidates->same * candidates->same;
        }
        points[count] = points[i];
        count += !repeated;
    }
    return count;
}

/* Twice the area of a triangle as seen against the normal; negative if it is clockwise. */
static double area(const abut_point *a, const abut_point *b, const abut_point *c, Vec3 normal) {
    return dot(cross(between(a, b), between(a, c)), normal);
}

/* What a point would add to the first few: length to one, and area to two or three. */
static double gain(const abut_point *points, int chosen, const abut_point *point, Vec3 normal) {
    if (chosen == 1) return dot(between(points, point), between(points, point));
    const double first = area(&points[0], &points[1], point, normal);
    if (chosen == 2) return fabs(first);
    return fabs(first) + fabs(area(&points[1], &points[2], point, normal)) +
           fabs(area(&points[2], &points[0], point, normal));
}

static void spread(abut_point *points, int count, int wanted, Vec3 normal) {
    for (int chosen = 1; chosen < wanted; chosen++) {
        int best = chosen;
        double most = -1;
        for (int i = chosen; i < count; i++) {
            const double gained = gain(points, chosen, &points[i], normal);
            if (gained > most * CLEARLY) most = gained, best = i;
        }
        const abut_point taken = points[best];
        points[best] = points[chosen];
        points[chosen] = taken;
    }
}

void abut_choose_points(const ConvexPair *pair, const Candidates *candidates,
                        abut_manifold *manifold) {
    abut_point *points = candidates->points;
    const int wanted = pair->dimensions == 3 ? ABUT_MAX_POINTS : 2;
    const int count = drop_repeats(candidates);
    if (count > wanted) spread(points, count, wanted, vec3_load(manifold->normal));
    manifold->point_count = MIN(count, wanted);
    points[0].distance = manifold->distance;
    for (int i = 0; i < manifold->point_count; i++) {
        /* Features are hashes, and two may clash. */
        for (int j = 0; j < i; j++)
            if (points[j].feature == points[i].feature) points[i].feature++, j = -1;
        manifold->points[i] = make_point(
            add(pair->transform_a->position, vec3_load(points[i].position)),
            clamp(points[i].distance, manifold->distance, pair->margin), points[i].feature);
    }
}
