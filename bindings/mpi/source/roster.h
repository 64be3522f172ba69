/* A rank's own bodies: a world of them, and the map from their global ids to that world's.

   The world's ids, called labels here, rise with the global ones, because a contact's bits depend
   on which body comes first. Gaps are left between them, so that most new bodies move few others.
 */
#pragma once

#include "basics.h"

enum { ENABLED = 1, ANCHORED = 2, SENSOR = 4, SPHERE = 8, LISTED = 16 /* only within one call */ };

#define NO_LABEL UINT32_MAX

typedef struct Roster {
    abut_world *world;

    /* By row, which is a body's place in the order of ids. */
    Ids ids;
    Labels labels;

    /* By label. A free one has no flags. */
    LIST(uint32_t) rows;
    LIST(uint8_t) flags;

    double max_margin;     /* no body's is above it */
    bool expects_arrivals; /* as any does that is not the only rank */
    bool relabelled;       /* set whenever labels come or go */
    bool edited;           /* set then too, and when bodies are replaced */

    /* The latest look-up, which hosts tend to repeat in every frame. */
    Ids asked;
    Labels found;
} Roster;

void abut_roster_free(Roster *roster);

static inline uint64_t id_of(const Roster *roster, uint32_t label) {
    return roster->ids.items[roster->rows.items[label]];
}

/* NO_LABEL for another rank's id. */
uint32_t abut_roster_label(const Roster *roster, uint64_t id);

/* The labels of distinct own ids, until the next call. Null means 0..count-1. */
abut_status abut_roster_find(Roster *roster, size_t count, const uint64_t *ids,
                             const uint32_t **labels);

abut_status abut_roster_add(Roster *roster, size_t count, const uint64_t *ids,
                            const abut_body_def *bodies);
abut_status abut_roster_set(Roster *roster, size_t count, const uint64_t *ids,
                            const abut_body_def *bodies);

/* Needs no memory, so it fails only for bad ids. */
abut_status abut_roster_remove(Roster *roster, size_t count, const uint64_t *ids);

/* Lowers max_margin to what it must be. */
void abut_roster_measure_margins(Roster *roster);

/* A row of a host's defs, which may be of an older size, or of the roster's world. */
abut_body_def abut_def_at(const abut_body_def *bodies, size_t row);
abut_status abut_roster_body(const Roster *roster, uint32_t label, abut_body_def *body);

static inline bool is_movable(uint8_t flags) {
    return (flags & (ENABLED | ANCHORED | SENSOR)) == ENABLED;
}
