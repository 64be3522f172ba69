/* Fits a region to a rank's bodies, in one pass over their bounds. */
#include "jobs.h"
#include "region.h"

enum { SAMPLES = 128, FEWEST_RESIDENTS = 16, BODIES_A_CELL = 8 };

/* A body this many times the median's size roams. */
#define LARGE 8

#define TURN 6.283185307179586

/* Under a period, bodies are surveyed in the image that is nearest to their middle, so that a rank
   which straddles the boundary stays compact. */
typedef struct Gauge {
    Space space;
    double middle[3], low[3], cells_a_unit[3], sides[3];
    double max_half[3], max_shift[3]; /* of a resident */
    double size;
} Gauge;

/* What one span of the bodies comes to. */
typedef struct Tally {
    Extent residents[OCTANTS], roamers;
    double max_half[3];
    uint64_t enabled, anchored, roaming;
} Tally;

typedef struct Survey {
    Region *region;
    Leash *leash;
    const Roster *roster;
    Gauge gauge;
    Tally *tallies;
} Survey;

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void fit_axis(Region *region, Gauge *gauge, const Zone *sample, int axis) {
    const Space *space = &gauge->space;
    double centres[SAMPLES], halves[SAMPLES], sine = 0, cosine = 0;
    for (int i = 0; i < SAMPLES; i++) {
        sine += sin(TURN * sample[i].centre[axis] * space->frequency[axis]);
        cosine += cos(TURN * sample[i].centre[axis] * space->frequency[axis]);
    }
    const double middle = atan2(sine, cosine) / TURN * space->period[axis];
    for (int i = 0; i < SAMPLES; i++) {
        const double centre = sample[i].centre[axis];
        centres[i] = centre + whole_periods(space, axis, middle - centre);
        halves[i] = sample[i].half[axis];
    }
    qsort(centres, SAMPLES, sizeof *centres, compare_doubles);
    qsort(halves, SAMPLES, sizeof *halves, compare_doubles);
    const double half = isfinite(halves[SAMPLES / 2]) ? halves[SAMPLES / 2] : 0;
    const double range = centres[SAMPLES - 3] - centres[2], spare = range / 4 + half + 1e-300;
    region->low[axis] = gauge->low[axis] = centres[2] - spare;
    region->cell_size[axis] = (range + 2 * spare) / region->sides[axis];
    if (axis < space->dimensions) gauge->size = lower(gauge->size, 2 * half);
    gauge->middle[axis] = middle;
    gauge->cells_a_unit[axis] = 1 / region->cell_size[axis];
    gauge->sides[axis] = region->sides[axis];
    gauge->max_half[axis] = LARGE * half + region->cell_size[axis] / 4;
    gauge->max_shift[axis] = FAR_PERIODS * space->period[axis];
}

static void fit_grid(Region *region, const Roster *roster, Gauge *gauge) {
    const int dimensions = gauge->space.dimensions;
    const size_t count = roster->ids.count;
    const double root = pow((double)count / BODIES_A_CELL, 1.0 / dimensions);
    const int side = 2 + 2 * (int)(fmin(root, dimensions == 3 ? 62 : MAX_SIDE - 2) / 2);
    Zone sample[SAMPLES] = {0};
    for (size_t i = 0; count > 0 && i < SAMPLES; i++) { /* strides by the golden ratio */
        const size_t row = (size_t)(fmod((double)i * 0.6180339887498949, 1) * (double)count);
        sample[i] = body_zone(roster, roster->labels.items[row]);
    }
    gauge->size = INFINITY;
    for (int k = 0; k < 3; k++) {
        region->sides[k] = k < dimensions ? side : 1;
        fit_axis(region, gauge, sample, k);
        if (count < FEWEST_RESIDENTS) gauge->max_half[k] = -1, gauge->size = INFINITY;
    }
}

static inline void enclose(Extent *whole, const Extent *part) {
    for (int k = 0; k < 3; k++) {
        whole->min[k] = lower(whole->min[k], part->min[k]);
        whole->max[k] = higher(whole->max[k], part->max[k]);
    }
}

static Tally empty_tally(void) {
    Tally tally = {.roamers = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}}};
    for (int i = 0; i < OCTANTS; i++) tally.residents[i] = tally.roamers;
    return tally;
}

/* A batch of bodies, by axis. */
typedef struct Batch {
    Extent extents[EXTENT_BATCH];
    double shifts[3][EXTENT_BATCH];
    int32_t indices[3][EXTENT_BATCH]; /* of their cells; negative for a roamer */
} Batch;

/* Free of branches, so that the compiler runs it on vectors. A plane's centre is NaN. */
static void locate(Gauge gauge, int axis, size_t count, Batch *batch) {
    for (size_t i = 0; i < count; i++) {
        const double min = batch->extents[i].min[axis], max = batch->extents[i].max[axis];
        const double half = (max - min) * 0.5, centre = min + half;
        const double shift = whole_periods(&gauge.space, axis, gauge.middle[axis] - centre);
        const double at = (centre + shift - gauge.low[axis]) * gauge.cells_a_unit[axis];
        const bool resides = (half <= gauge.max_half[axis]) & (at >= 0) & (at < gauge.sides[axis]) &
                             (fabs(shift) <= gauge.max_shift[axis]);
        batch->shifts[axis][i] = shift;
        batch->indices[axis][i] = (int32_t)(resides ? at : -1);
    }
}

static void tally_roamer(Tally *tally, const Batch *batch, size_t i) {
    Extent extent = batch->extents[i];
    for (int k = 0; k < 3; k++) {
        const double shift = isfinite(batch->shifts[k][i]) ? batch->shifts[k][i] : 0;
        extent.min[k] += shift - fabs(shift) * 1e-12;
        extent.max[k] += shift + fabs(shift) * 1e-12;
    }
    enclose(&tally->roamers, &extent);
    tally->roaming++;
}

static inline void tally_resident(Tally *tally, int octant, const Batch *batch, size_t i) {
    Extent extent = batch->extents[i];
    for (int k = 0; k < 3; k++) {
        tally->max_half[k] = higher(tally->max_half[k], (extent.max[k] - extent.min[k]) * 0.5);
        extent.min[k] += batch->shifts[k][i];
        extent.max[k] += batch->shifts[k][i];
    }
    enclose(&tally->residents[octant], &extent);
}

static void survey_span(void *data, Span span) {
    const Survey *survey = data;
    const Region region = *survey->region;
    const uint8_t *flags = survey->roster->flags.items;
    const int *sides = region.sides, dimensions = survey->gauge.space.dimensions;
    const uint32_t roaming = roamers_home(&region), disabled = roaming + OCTANTS;
    Tally tally = empty_tally();
    Batch batch = {0};
    for (size_t first = span.begin; first < span.end; first += EXTENT_BATCH) {
        const size_t count = least(span.end - first, EXTENT_BATCH);
        const uint32_t *labels = survey->roster->labels.items + first;
        uint32_t *homes = region.homes.items + first;
        read_extents(survey->roster, count, labels, batch.extents);
        if (survey->leash->tied)
            abut_leash_tie(survey->leash, survey->roster, dimensions, count, labels, batch.extents);
        for (int k = 0; k < dimensions; k++) locate(survey->gauge, k, count, &batch);
        for (size_t i = 0; i < count; i++) {
            homes[i] = disabled;
            if (!(flags[labels[i]] & ENABLED)) continue;
            tally.enabled++;
            tally.anchored += (flags[labels[i]] & ANCHORED) != 0;
            const int x = batch.indices[0][i], y = batch.indices[1][i], z = batch.indices[2][i];
            if ((x | y | z) < 0) {
                homes[i] = roaming;
                tally_roamer(&tally, &batch, i);
                continue;
            }
            const int octant =
                (2 * x >= sides[0]) + 2 * (2 * y >= sides[1]) + 4 * (2 * z >= sides[2]);
            homes[i] = (uint32_t)(((z * sides[1] + y) * sides[0] + x) * OCTANTS + octant);
            tally_resident(&tally, octant, &batch, i);
        }
    }
    survey->tallies[span.index] = tally;
}

static Tally sum_tallies(const Tally *tallies, size_t count) {
    Tally sum = empty_tally();
    for (const Tally *tally = tallies; tally < tallies + count; tally++) {
        for (int i = 0; i < OCTANTS; i++) enclose(&sum.residents[i], &tally->residents[i]);
        for (int k = 0; k < 3; k++) sum.max_half[k] = higher(sum.max_half[k], tally->max_half[k]);
        enclose(&sum.roamers, &tally->roamers);
        sum.enabled += tally->enabled;
        sum.anchored += tally->anchored;
        sum.roaming += tally->roaming;
    }
    return sum;
}

static abut_status list_roamers(Region *region, const Roster *roster, size_t count) {
    const uint32_t roaming = roamers_home(region);
    TRY(RESIZE(region->roamers, count));
    for (size_t row = 0, listed = 0; listed < count; row++)
        if (region->homes.items[row] == roaming)
            region->roamers.items[listed++] = roster->labels.items[row];
    return ABUT_OK;
}

abut_status abut_region_survey(Region *region, Leash *leash, const Roster *roster,
                               const abut_world_def *def, Summary *summary) {
    Tally tallies[MAX_SPANS];
    Survey survey = {region, leash, roster, {space_of(def)}, tallies};
    fit_grid(region, roster, &survey.gauge);
    TRY(RESIZE(region->homes, roster->ids.count));
    TRY(RESIZE(region->painted, (size_t)cell_count(region) + 2));
    memset(region->painted.items, 0, region->painted.count);

    const Tally sum =
        sum_tallies(tallies, abut_mpi_run_spans(def, roster->ids.count, survey_span, &survey));
    *summary = (Summary){.roamers = zone_of(&sum.roamers),
                         .bodies = roster->ids.count,
                         .enabled = sum.enabled,
                         .anchored = sum.anchored,
                         .max_margin = roster->max_margin,
                         .size = survey.gauge.size};
    for (int i = 0; i < OCTANTS; i++) summary->residents[i] = zone_of(&sum.residents[i]);
    memcpy(region->max_half, sum.max_half, sizeof sum.max_half);
    return list_roamers(region, roster, (size_t)sum.roaming);
}
