#include "region.h"

enum { TAKE_BATCH = 1024 };

void abut_region_free(Region *region) {
    free(region->homes.items);
    free(region->painted.items);
    free(region->roamers.items);
}

static double cell_centre(const Region *region, int axis, int index) {
    return region->low[axis] + (index + 0.5) * region->cell_size[axis];
}

/* How far from its cell's centre a resident can extend. */
static double cell_reach(const Region *region, int axis) {
    return region->cell_size[axis] * 0.501 + region->max_half[axis];
}

void abut_region_paint(Region *region, const Space *space, const Zone *zone) {
    int met[3][MAX_SIDE], counts[3] = {0};
    for (int k = 0; k < 3 && zone->half[0] >= 0; k++)
        for (int i = 0; i < region->sides[k]; i++)
            if (k == space->dimensions ||
                spans_meet(space, k, cell_centre(region, k, i), zone->centre[k],
                           cell_reach(region, k) + zone->half[k]))
                met[k][counts[k]++] = i;
    for (int z = 0; z < counts[2]; z++)
        for (int y = 0; y < counts[1]; y++) {
            const int row = (met[2][z] * region->sides[1] + met[1][y]) * region->sides[0];
            for (int x = 0; x < counts[0]; x++) region->painted.items[row + met[0][x]] = true;
        }
}

/* In the world's axes, at its given length. */
static void plane_normal(const abut_body_def *plane, int dimensions, double normal[3]) {
    const double *n = plane->shape.normal, *q = plane->pose.rotation;
    const double half_angle = plane->pose.angle / 2,
                 flat[4] = {0, 0, sin(half_angle), cos(half_angle)};
    const double v[3] = {n[0], n[1], dimensions == 3 ? n[2] : 0};
    if (dimensions == 2) q = flat;
    const double axis_square = q[0] * q[0] + q[1] * q[1] + q[2] * q[2];
    const double along = q[0] * v[0] + q[1] * v[1] + q[2] * v[2];
    for (int k = 0; k < 3; k++) {
        const double across = q[(k + 1) % 3] * v[(k + 2) % 3] - q[(k + 2) % 3] * v[(k + 1) % 3];
        normal[k] = ((q[3] * q[3] - axis_square) * v[k] + 2 * (along * q[k] + q[3] * across)) /
                    (axis_square + q[3] * q[3]);
    }
}

void abut_region_paint_plane(Region *region, const Space *space, const abut_body_def *plane) {
    const int dimensions = space->dimensions == 2 ? 2 : 3;
    double normal[3];
    plane_normal(plane, dimensions, normal);
    for (size_t cell = 0; cell < cell_count(region); cell++) {
        double height = -plane->shape.offset, magnitude = fabs(height);
        for (int k = 0, rest = (int)cell; k < dimensions; rest /= region->sides[k++]) {
            const double centre = cell_centre(region, k, rest % region->sides[k]);
            const double position = plane->pose.position[k];
            /* A plane may be tilted along a period by a rounding, and a body be in any image. */
            const double reach =
                cell_reach(region, k) + space->reach + FAR_PERIODS * space->period[k];
            height += normal[k] * (centre - position) - fabs(normal[k]) * reach;
            magnitude += fabs(normal[k]) * (fabs(centre) + fabs(position));
        }
        region->painted.items[cell] |= height <= 1e-9 * magnitude;
    }
}

abut_status abut_region_take_painted(Region *region, const Roster *roster, Labels *labels) {
    const uint32_t *homes = region->homes.items;
    const bool *painted = region->painted.items;
    for (size_t first = 0; first < region->homes.count; first += TAKE_BATCH) {
        TRY(MAKE_ROOM(*labels, labels->count + TAKE_BATCH));
        uint32_t *taken = labels->items + labels->count;
        size_t count = 0;
        for (size_t row = first; row < least(first + TAKE_BATCH, region->homes.count); row++) {
            taken[count] = (uint32_t)row;
            count += painted[homes[row] / OCTANTS];
        }
        for (size_t i = 0; i < count; i++) taken[i] = roster->labels.items[taken[i]];
        labels->count += count;
    }
    memset(region->painted.items, 0, region->painted.count);
    return ABUT_OK;
}
