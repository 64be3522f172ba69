/* abut_mpi_world, and the steps that its files share. */
#pragma once

#include "border.h"
#include "mail.h"

/* A contact between bodies of two ranks. Its first_point is its place among the pair's. */
typedef struct Crossing {
    abut_mpi_contact contact;
    abut_parts parts;
    abut_image image;
    int32_t owners[2];
    uint8_t flags[2];
    abut_point points[ABUT_MAX_POINTS];
} Crossing;

typedef struct Registered {
    uint64_t address, place;
} Registered;

struct abut_mpi_world {
    abut_world_def def;
    Mail mail;
    Roster roster;
    IdPairs excluded; /* sorted, each with a < b */
    bool excluded_changed;
    LIST(abut_geometry *) geometry;
    LIST(Registered) registered; /* by address */

    Border border;

    /* Holds ghosts with the own bodies near them, or else a clump. */
    abut_world *scratch;
    Defs scratch_bodies;
    LIST(abut_pair) scratch_pairs;

    abut_mpi_contacts contacts;
    LIST(size_t) cuts; /* by crossing: how many own contacts come before it */
    LIST(abut_mpi_contact) items;
    LIST(abut_point) points;
    LIST(abut_parts) parts;
    LIST(abut_image) images;

    abut_mpi_settle_report report;
    Ids moved, overlapping;
};

#define REQUIRE_WORLD(world)                                                                       \
    if (!(world)) return REFUSE("world is null")

static inline abut_status agree(const abut_mpi_world *world, abut_status status) {
    return abut_mpi_agree(world->mail.communicator, status);
}

/* Collective: refuses numbers that differ between ranks. */
abut_status abut_mpi_check_same(const abut_mpi_world *world, const char *name,
                                const double *numbers, int count);

/* Gives both of the rank's worlds a def, or neither. */
abut_status abut_mpi_apply_def(abut_mpi_world *world, const abut_world_def *def);

abut_status abut_mpi_pack(const abut_mpi_world *world, uint32_t label, Parcel *parcel);
abut_body_def abut_mpi_unpack(const abut_mpi_world *world, const Parcel *parcel);

bool abut_mpi_is_excluded(const abut_mpi_world *world, uint64_t a, uint64_t b);

/* Sorts pairs without repeats into an empty list, and makes room so that applying them cannot fail.
   That also forgets any pair that names no own body. */
abut_status abut_mpi_read_pairs(abut_mpi_world *world, size_t count, const abut_mpi_pair *pairs,
                                IdPairs *read);
void abut_mpi_apply_pairs(abut_mpi_world *world, const IdPairs *read, bool excluded);

/* Takes back all that one of the two worlds excludes, and leaves scratch_pairs empty. */
abut_status abut_mpi_clear_excluded(abut_mpi_world *world, abut_world *inner);

/* Gives the own world the excluded pairs that are wholly its own, if any have changed. */
abut_status abut_mpi_update_excluded(abut_mpi_world *world);

/* Replaces the scratch world's bodies by scratch_bodies, under their indices. The border is no
   longer intact. */
abut_status abut_mpi_fill_scratch(abut_mpi_world *world);

/* What a detect finds on one rank. Both lists are sorted, and last until the next mail. */
typedef struct Found {
    const abut_contacts *own; /* by label */
    const Crossing *crossings;
    size_t crossing_count, ghosts;
    abut_counters counters;
} Found;

/* Collective. */
abut_status abut_mpi_find(abut_mpi_world *world, abut_mpi_audience audience, Found *found);
