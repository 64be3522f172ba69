/* The clumps of a settle across ranks: movable bodies that have overlapped at some time in it.
   They only ever grow. Each is named by its least id, and hosted by that body's owner. */
#pragma once

#include "world.h"

typedef struct Clump {
    uint64_t name;
    int32_t host;
    bool restless; /* it has a new overlap, and must be settled again */
} Clump;

/* Two bodies that have been in contact, of which this rank owns one or both. */
typedef struct Link {
    uint64_t ids[2];
    int32_t owners[2];
    uint32_t deep_since; /* the first round in which they overlapped, or UINT32_MAX */
    bool movable[2];
} Link;

typedef struct Member {
    Clump clump;     /* only of a set's root */
    uint32_t parent; /* in the disjoint sets of this rank's labels */
    bool stuck;
    double origin[3], position[3], depth;
} Member;

typedef struct Clumps {
    abut_mpi_world *world;
    LIST(Member) members; /* by label */
    LIST(Link) links;     /* sorted */
} Clumps;

/* A clump, as told to the owner of one body. */
typedef struct Notice {
    uint64_t id;
    Clump clump;
} Notice;

Clump *abut_clump_of(Clumps *clumps, uint32_t label);

/* Collective. Links the bodies that are now nearer than `deep`, and in late rounds all that are in
   contact, and tells each clump's members its name and whether it is restless. */
abut_status abut_clumps_grow(Clumps *clumps, uint32_t round, double deep);

/* Collective. Posts a notice of each restless clump to each anchored body that it is linked to. */
abut_status abut_clumps_call_anchors(Clumps *clumps);
