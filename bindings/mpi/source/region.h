/* Where a rank's bodies are: a few zones that tell the other ranks, and a grid that finds which of
   the bodies are near another's.

   Most bodies are residents, and a zone covers those of each octant of the grid. The large and the
   far-flung are roamers. They are left out of those zones, and travel to each rank that they reach,
   so that one floor plane does not draw the whole world to its owner. */
#pragma once

#include "leash.h"

enum { OCTANTS = 8, MAX_SIDE = 512 };

/* A body roams if it is this many periods from the others, where its bounds were rounded more
   coarsely than spans_meet allows for. */
#define FAR_PERIODS 1024

/* What every rank learns of every other. */
typedef struct Summary {
    Zone residents[OCTANTS], roamers;
    uint64_t bodies, enabled, anchored; /* the last counts only enabled ones */
    double max_margin;
    double size; /* the median body's shortest side; infinite if there are few */
} Summary;

typedef struct Region {
    int sides[3]; /* cells on each axis */
    double low[3], cell_size[3];
    double max_half[3];   /* of the residents */
    LIST(uint32_t) homes; /* by row: a cell times OCTANTS, plus its octant */
    LIST(bool) painted;   /* by cell, and never the two past the last, for the other bodies */
    Labels roamers;
} Region;

static inline uint32_t cell_count(const Region *region) {
    return (uint32_t)(region->sides[0] * region->sides[1] * region->sides[2]);
}

/* The cell after theirs is that of the disabled. */
static inline uint32_t roamers_home(const Region *region) {
    return cell_count(region) * OCTANTS;
}

/* 0 for a roamer. */
static inline int octant_of(const Region *region, uint32_t row) {
    return (int)(region->homes.items[row] % OCTANTS);
}

/* Sorts the enabled bodies into residents and roamers, with no cell painted, and ties them to the
   leash if that is asked for. */
abut_status abut_region_survey(Region *region, Leash *leash, const Roster *roster,
                               const abut_world_def *def, Summary *summary);

void abut_region_free(Region *region);

/* Paints every cell that may hold a resident which meets a zone, or a plane. */
void abut_region_paint(Region *region, const Space *space, const Zone *zone);
void abut_region_paint_plane(Region *region, const Space *space, const abut_body_def *plane);

/* Appends the residents of painted cells to a list, and clears the paint. */
abut_status abut_region_take_painted(Region *region, const Roster *roster, Labels *labels);
