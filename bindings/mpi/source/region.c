#include "region.h"

enum { SAMPLES = 128, FEWEST_RESIDENTS = 16, CHUNK = 256, MAX_SIDE = 512, BODIES_A_CELL = 8 };

/* A body this many times the median's size roams. */
#define LARGE 8

#define TURN 6.283185307179586

void abut_region_free(Region *region) {
    free(region->cells.items);
    free(region->painted.items);
    free(region->roamers.items);
}

/* The share that is added covers every rounding on the way here. */
static bool spans_meet(const Space *space, int axis, double a, double b, double half_sum) {
    const double period = space->period[axis], within = half_sum + space->reach;
    const double apart =
        fabs(period > 0 && fabs(a - b) > period / 2 ? remainder(a - b, period) : a - b);
    return apart <= within + 1e-9 * (within + fabs(a) + fabs(b) + period);
}

bool abut_zones_meet(const Space *space, const Zone *a, const Zone *b) {
    if (a->half[0] < 0 || b->half[0] < 0) return false;
    for (int k = 0; k < space->dimensions; k++)
        if (!spans_meet(space, k, a->centre[k], b->centre[k], a->half[k] + b->half[k]))
            return false;
    return true;
}

bool abut_meets_residents(const Space *space, const Zone *zone, const Summary *summary) {
    for (int i = 0; i < RESIDENT_ZONES; i++)
        if (abut_zones_meet(space, zone, &summary->residents[i])) return true;
    return false;
}

typedef struct Extent {
    double min[3], max[3];
} Extent;

static abut_status read_extents(const Roster *roster, size_t count, const uint32_t *labels,
                                Extent *extents) {
    memset(extents, 0, count * sizeof *extents);
    return core(abut_world_get_bounds(roster->world, count, labels,
                                      abut_out_f64(extents->min, sizeof *extents),
                                      abut_out_f64(extents->max, sizeof *extents)));
}

static Zone zone_of(const Extent *extent) {
    Zone zone;
    for (int k = 0; k < 3; k++) {
        zone.half[k] = (extent->max[k] - extent->min[k]) / 2;
        zone.centre[k] = isfinite(zone.half[k]) ? extent->min[k] + zone.half[k] : 0;
    }
    return zone;
}

abut_status abut_body_zone(const Roster *roster, uint32_t label, Zone *zone) {
    Extent extent;
    TRY(read_extents(roster, 1, &label, &extent));
    *zone = zone_of(&extent);
    return ABUT_OK;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Under a period, bodies are surveyed in the image that is nearest to their middle, so that a rank
   which straddles the boundary stays compact. */
typedef struct Survey {
    double middle[3], large[3];
    double period[3], cells_a_unit[3], sides[3];
    Extent residents[RESIDENT_ZONES], roamers;
} Survey;

static double image_shift(double x, double middle, double period) {
    return period > 0 && fabs(x - middle) > period / 2 ? period * round((middle - x) / period) : 0;
}

static void fit_axis(Region *region, Survey *survey, const Zone *sample, int axis, double period) {
    double centres[SAMPLES], halves[SAMPLES], sine = 0, cosine = 0;
    for (int i = 0; period > 0 && i < SAMPLES; i++) {
        sine += sin(TURN * sample[i].centre[axis] / period);
        cosine += cos(TURN * sample[i].centre[axis] / period);
    }
    survey->middle[axis] = atan2(sine, cosine) / TURN * period;
    for (int i = 0; i < SAMPLES; i++) {
        const double centre = sample[i].centre[axis];
        centres[i] = centre + image_shift(centre, survey->middle[axis], period);
        halves[i] = sample[i].half[axis];
    }
    qsort(centres, SAMPLES, sizeof *centres, compare_doubles);
    qsort(halves, SAMPLES, sizeof *halves, compare_doubles);
    const double half = isfinite(halves[SAMPLES / 2]) ? halves[SAMPLES / 2] : 0;
    const double range = centres[SAMPLES - 3] - centres[2], spare = range / 4 + half + 1e-300;
    region->low[axis] = centres[2] - spare;
    region->cell_size[axis] = (range + 2 * spare) / region->sides[axis];
    survey->cells_a_unit[axis] = 1 / region->cell_size[axis];
    survey->period[axis] = period;
    survey->sides[axis] = region->sides[axis];
    survey->large[axis] = LARGE * half + region->cell_size[axis] / 4;
}

static abut_status fit_grid(Region *region, const Roster *roster, const Space *space,
                            Survey *survey) {
    const size_t count = roster->ids.count;
    const double root = pow((double)count / BODIES_A_CELL, 1.0 / space->dimensions);
    const int side = 2 + 2 * (int)(fmin(root, space->dimensions == 3 ? 62 : MAX_SIDE - 2) / 2);
    Zone sample[SAMPLES] = {0};
    for (size_t i = 0; count > 0 && i < SAMPLES; i++) { /* strides by the golden ratio */
        const size_t row = (size_t)(fmod((double)i * 0.6180339887498949, 1) * (double)count);
        TRY(abut_body_zone(roster, roster->labels.items[row], &sample[i]));
    }
    for (int k = 0; k < 3; k++) {
        region->sides[k] = k < space->dimensions ? side : 1;
        region->max_half[k] = 0;
        fit_axis(region, survey, sample, k, k < space->dimensions ? space->period[k] : 0);
        if (count < FEWEST_RESIDENTS) survey->large[k] = -1;
    }
    const size_t cells = (size_t)region->sides[0] * region->sides[1] * region->sides[2];
    TRY(RESIZE(region->painted, cells + 1));
    memset(region->painted.items, 0, cells + 1);
    TRY(RESIZE(region->cells, roster->flags.count));
    for (size_t label = 0; label < region->cells.count; label++)
        region->cells.items[label] = (uint32_t)cells;
    region->roamers.count = 0;
    return ABUT_OK;
}

static void enclose(Extent *whole, const Extent *part) {
    for (int k = 0; k < 3; k++) {
        whole->min[k] = part->min[k] < whole->min[k] ? part->min[k] : whole->min[k];
        whole->max[k] = part->max[k] > whole->max[k] ? part->max[k] : whole->max[k];
    }
}

static abut_status place_body(Region *region, Survey *survey, const Space *space, uint32_t label,
                              Extent *extent) {
    double half[3] = {0};
    int cell = 0, zone = 0;
    bool resides = true;
    for (int k = space->dimensions; k-- > 0;) {
        half[k] = (extent->max[k] - extent->min[k]) / 2;
        const double centre = extent->min[k] + half[k]; /* NaN for a plane */
        const double shift = image_shift(centre, survey->middle[k], space->period[k]);
        /* Far from its image, a body's bounds were rounded more coarsely than they now seem. */
        extent->min[k] += shift - fabs(shift) * 1e-12;
        extent->max[k] += shift + fabs(shift) * 1e-12;
        const double at = (centre + shift - region->low[k]) / region->cell_size[k];
        resides &= (half[k] <= survey->large[k]) & (at >= 0) & (at < region->sides[k]) &
                   (fabs(shift) <= 1024 * space->period[k]);
        const int index = resides ? (int)at : 0;
        cell = cell * region->sides[k] + index;
        zone = 2 * zone + (2 * index >= region->sides[k]);
    }
    enclose(resides ? &survey->residents[zone] : &survey->roamers, extent);
    if (!resides) return APPEND(region->roamers, label);
    region->cells.items[label] = (uint32_t)cell;
    for (int k = 0; k < 3; k++)
        region->max_half[k] =
            half[k] > region->max_half[k] ? half[k] * (1 + 1e-6) : region->max_half[k];
    return ABUT_OK;
}

/* One axis of the case below: the body's cell, or -1. */
static inline int quick_index(const Region *region, const Survey *survey, int axis, double *min,
                              double *max) {
    const double half = (*max - *min) * 0.5, from_middle = *min + half - survey->middle[axis];
    const double period = survey->period[axis];
    const double shift = 2 * from_middle > period    ? -period
                         : 2 * from_middle < -period ? period
                                                     : 0;
    const double at = (*min + half + shift - region->low[axis]) * survey->cells_a_unit[axis];
    *min += shift, *max += shift;
    return half <= region->max_half[axis] && at >= 0 && at < survey->sides[axis] ? (int)at : -1;
}

/* Most bodies are no larger than an earlier resident, and lie inside their zone as it is. */
static inline bool place_quickly(Region *region, const Survey *survey, uint32_t label,
                                 Extent extent) {
    const int x = quick_index(region, survey, 0, &extent.min[0], &extent.max[0]);
    const int y = quick_index(region, survey, 1, &extent.min[1], &extent.max[1]);
    const int z = quick_index(region, survey, 2, &extent.min[2], &extent.max[2]);
    const int *sides = region->sides;
    if ((x | y | z) < 0) return false;
    const Extent *known =
        &survey->residents[(2 * x >= sides[0]) + 2 * (2 * y >= sides[1]) + 4 * (2 * z >= sides[2])];
    bool inside = true;
    for (int k = 0; k < 3; k++)
        inside &= (extent.min[k] >= known->min[k]) & (extent.max[k] <= known->max[k]);
    if (inside) region->cells.items[label] = (uint32_t)((z * sides[1] + y) * sides[0] + x);
    return inside;
}

abut_status abut_region_survey(Region *region, const Roster *roster, const Space *space,
                               Summary *summary) {
    Survey survey = {
        .roamers = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}}};
    for (int i = 0; i < RESIDENT_ZONES; i++) survey.residents[i] = survey.roamers;
    *summary = (Summary){.bodies = roster->ids.count, .max_margin = roster->max_margin};
    TRY(fit_grid(region, roster, space, &survey));

    for (size_t first = 0; first < roster->ids.count; first += CHUNK) {
        const size_t count = roster->ids.count - first < CHUNK ? roster->ids.count - first : CHUNK;
        const uint32_t *labels = roster->labels.items + first;
        Extent extents[CHUNK];
        TRY(read_extents(roster, count, labels, extents));
        for (size_t i = 0; i < count; i++) {
            const uint8_t flags = roster->flags.items[labels[i]];
            if (!(flags & ENABLED)) continue;
            summary->enabled++;
            summary->anchored += (flags & ANCHORED) != 0;
            if (place_quickly(region, &survey, labels[i], extents[i])) continue;
            TRY(place_body(region, &survey, space, labels[i], &extents[i]));
        }
    }
    for (int i = 0; i < RESIDENT_ZONES; i++) summary->residents[i] = zone_of(&survey.residents[i]);
    summary->roamers = zone_of(&survey.roamers);
    return ABUT_OK;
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
    for (size_t cell = 0; cell + 1 < region->painted.count; cell++) {
        double height = -plane->shape.offset, magnitude = fabs(height);
        for (int k = 0, rest = (int)cell; k < dimensions; rest /= region->sides[k++]) {
            const double centre = cell_centre(region, k, rest % region->sides[k]);
            const double position = plane->pose.position[k];
            height += normal[k] * (centre - position) -
                      fabs(normal[k]) * (cell_reach(region, k) + space->reach);
            magnitude += fabs(normal[k]) * (fabs(centre) + fabs(position));
        }
        region->painted.items[cell] |= height <= 1e-9 * magnitude;
    }
}

abut_status abut_region_take_painted(Region *region, Labels *labels) {
    for (uint32_t label = 0; label < region->cells.count; label++)
        if (region->painted.items[region->cells.items[label]]) TRY(APPEND(*labels, label));
    memset(region->painted.items, 0, region->painted.count);
    return ABUT_OK;
}
