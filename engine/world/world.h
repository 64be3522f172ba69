/* abut_world: the stages, and what they keep between calls. */
#pragma once

#include "broad/broad.h"

#include <abut/contacts.h>

typedef struct Contacts Contacts;
typedef struct Corrector Corrector;

/* A stage that others add keeps its state behind a pointer here, null until it is first used, and
   abut_world_destroy frees it. */
struct abut_world {
    abut_world_def def; /* as last given */
    Runtime runtime;
    Bounds walls;

    Bodies bodies;
    Broad broad;
    BatchBuffers batch;
    Indices changed; /* scratch of the calls that change bodies */
    Pairs pairs;     /* of abut_world_pairs */

    Contacts *contacts;
    Corrector *corrector;
};

/* What a function that takes a const world calls before it searches world->broad.tree. */
static inline abut_status world_refresh(const abut_world *world) {
    return abut_broad_refresh(&world->broad);
}
