/* How far a rank's bodies have strayed from where they were surveyed. */
#pragma once

#include "zone.h"

/* A rotation as the host gives it, and the most that a point of the body moves as that changes by
   1. Spheres have none, since turning leaves their bounds alone. */
typedef struct Turn {
    double rotation[4], lever;
} Turn;

typedef struct Position {
    double at[3];
} Position;

typedef struct Leash {
    bool tied;

    /* By label, as surveyed. */
    LIST(Position) positions;
    LIST(Turn) turns;

    /* No side of any body's bounds has since moved further than their sum. */
    double moved, turned;
} Leash;

/* Starts afresh. If it is to be tied, every body must then go through abut_leash_tie. */
abut_status abut_leash_reset(Leash *leash, const Roster *roster, bool tied);

/* Notes where a batch of bodies is. Jobs may share it. */
void abut_leash_tie(Leash *leash, const Roster *roster, int dimensions, size_t count,
                    const uint32_t *labels, const Extent *extents);

/* Follows poses that the roster's world has just accepted. Untied, it takes any move as infinite.
 */
void abut_leash_follow(Leash *leash, const Roster *roster, const abut_world_def *def, size_t count,
                       const uint32_t *labels, abut_view positions, abut_view rotations);
