/* Boxes that say roughly where bodies are, and whether two may be in contact. They only choose what
   travels: nothing here changes a result. */
#pragma once

#include "roster.h"

/* A half size is infinite for a plane, and negative for an empty zone. */
typedef struct Zone {
    double centre[3], half[3];
} Zone;

/* The same by its corners. In 2D, z is 0. */
typedef struct Extent {
    double min[3], max[3];
} Extent;

/* Zones meet if their nearest images are within the reach on every axis. */
typedef struct Space {
    int dimensions;
    double period[3], frequency[3]; /* both 0 on an open axis */
    double reach;
} Space;

static inline Space space_of(const abut_world_def *def) {
    Space space = {def->dimensions};
    for (int k = 0; k < def->dimensions; k++) {
        space.period[k] = def->period[k];
        space.frequency[k] = def->period[k] > 0 ? 1 / def->period[k] : 0;
    }
    return space;
}

/* The whole number of periods that is nearest to a length. Adding 1.5 * 2^52 rounds without a call,
   and no body is nearly that many periods out. */
static inline double whole_periods(const Space *space, int axis, double length) {
    const double rounded = length * space->frequency[axis] + 0x1.8p52;
    return (rounded - 0x1.8p52) * space->period[axis];
}

/* The share that is added covers every rounding on the way here. */
static inline bool spans_meet(const Space *space, int axis, double a, double b, double half_sum) {
    const double within = half_sum + space->reach;
    return !(fabs(a - b - whole_periods(space, axis, a - b)) >
             within + 1e-9 * (within + fabs(a) + fabs(b) + space->period[axis]));
}

static inline bool zones_meet(const Space *space, const Zone *a, const Zone *b) {
    if (a->half[0] < 0 || b->half[0] < 0) return false;
    for (int k = 0; k < space->dimensions; k++)
        if (!spans_meet(space, k, a->centre[k], b->centre[k], a->half[k] + b->half[k]))
            return false;
    return true;
}

static inline Zone zone_of(const Extent *extent) {
    Zone zone;
    for (int k = 0; k < 3; k++) {
        zone.half[k] = (extent->max[k] - extent->min[k]) / 2;
        zone.centre[k] = isfinite(zone.half[k]) ? extent->min[k] + zone.half[k] : 0;
    }
    return zone;
}

enum { EXTENT_BATCH = 256 };

/* The bounds of own bodies, which cannot fail. In 2D it leaves z as it is. */
static inline void read_extents(const Roster *roster, size_t count, const uint32_t *labels,
                                Extent *extents) {
    abut_world_get_bounds(roster->world, count, labels, abut_out_f64(extents->min, sizeof *extents),
                          abut_out_f64(extents->max, sizeof *extents));
}

static inline Zone body_zone(const Roster *roster, uint32_t label) {
    Extent extent = {0};
    read_extents(roster, 1, &label, &extent);
    return zone_of(&extent);
}
