/* Where a rank's bodies are: a few boxes that tell the other ranks, and a grid that finds which of
   them are near another's.

   Most bodies are residents, which eight boxes cover. The large and the far-flung are roamers. They
   are left out of those boxes, and travel to each rank that they reach, so that one floor plane
   does not draw the whole world to its owner. Nothing here changes a result. */
#pragma once

#include "roster.h"

/* A half size is infinite for a plane, and negative for an empty zone. */
typedef struct Zone {
    double centre[3], half[3];
} Zone;

enum { RESIDENT_ZONES = 8 };

/* What every rank learns of every other. */
typedef struct Summary {
    Zone residents[RESIDENT_ZONES], roamers;
    uint64_t bodies, enabled, anchored; /* the last counts only enabled ones */
    double max_margin;
} Summary;

/* Zones meet if their nearest images are within the reach on every axis. */
typedef struct Space {
    int dimensions;
    double period[3], reach;
} Space;

bool abut_zones_meet(const Space *space, const Zone *a, const Zone *b);
bool abut_meets_residents(const Space *space, const Zone *zone, const Summary *summary);

typedef struct Region {
    int sides[3]; /* cells on each axis */
    double low[3], cell_size[3];
    double max_half[3]; /* of the residents */
    Labels cells;       /* by label; one past the last for what is not a resident */
    LIST(bool) painted; /* by cell, that one too */
    Labels roamers;
} Region;

void abut_region_free(Region *region);

/* Sorts the enabled bodies into residents and roamers, with no cell painted. */
abut_status abut_region_survey(Region *region, const Roster *roster, const Space *space,
                               Summary *summary);

/* Paints every cell that may hold a resident which meets a zone, or a plane. */
void abut_region_paint(Region *region, const Space *space, const Zone *zone);
void abut_region_paint_plane(Region *region, const Space *space, const abut_body_def *plane);

/* Appends the residents of painted cells to a list, and clears the paint. */
abut_status abut_region_take_painted(Region *region, Labels *labels);

abut_status abut_body_zone(const Roster *roster, uint32_t label, Zone *zone);
