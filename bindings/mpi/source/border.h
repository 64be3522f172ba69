/* The pairs of bodies that lie on two ranks.

   Exactly one of the two works out each such pair, and the other sends it its body as a ghost. A
   roamer goes to a resident's rank; for two of a kind, `takes_pair` decides.

   Ghosts are chosen with room to move, as in a Verlet list. Until some body has used up that skin,
   the same ones serve again, and only their poses travel. */
#pragma once

#include "region.h"
#include "skin.h"

/* A body on its way to another rank. */
typedef struct Parcel {
    uint64_t id;
    int32_t owner;
    uint32_t geometry; /* its place among the registered, plus 1; 0 for none */
    uint8_t flags;
    abut_body_def body; /* without its geometry */
} Parcel;

typedef struct Ghost {
    Parcel parcel;
    Zone zone;
    uint32_t row;
    uint8_t octant;
    bool roams;
} Ghost;

/* Another rank's zone that meets one of this rank's. */
typedef struct Neighbour {
    Zone zone;
    int rank;
    bool takes; /* whether that rank works out the pairs between the two */
} Neighbour;

/* What is kept of a body in the scratch world. */
typedef struct Guest {
    uint64_t id, category, mask;
    uint32_t row, actor;
    int32_t owner;
    uint8_t flags;
    bool self_collision;
} Guest;

/* A local or a ghost, while they are sorted. */
typedef struct Entry {
    uint64_t id, index;
} Entry;

/* All that travels of a ghost that is already in place. If nothing has turned, only its first three
   numbers do. */
typedef struct Pose {
    double position[3], rotation[4];
} Pose;

typedef struct Border {
    bool intact;  /* false if all this must be worked out again, whatever has moved */
    bool rotated; /* whether rotations have been set since the last detect */
    Skin skin;
    Leash leash;
    Space space;
    Region region;
    LIST(Summary) summaries;             /* by rank */
    LIST(Neighbour) neighbours[OCTANTS]; /* of each own octant, by rank */

    /* Own bodies that are ghosts elsewhere, in the order of writing, and where. */
    Labels sent, sent_to;

    /* Locals are the own bodies that may meet a ghost. Both are guests of the scratch world. */
    Labels locals;
    Labels places;      /* their ids there: the ghosts' as received, and then the locals' */
    LIST(Guest) guests; /* by that id */
    bool selective;     /* whether any of them has a filter */

    LIST(Entry) entries;
    LIST(Pose) poses;
} Border;

static inline int octant_colour(int octant) {
    return (octant ^ octant >> 1 ^ octant >> 2) & 1;
}

/* Whether a rank works out a pair of two residents or two roamers, given their octants. It goes by
   the colour of the lower rank's octant on a chequerboard, so that each takes half of any face that
   they share. */
static inline bool takes_pair(int rank, int octant, int other, int other_octant) {
    return ((rank ^ other ^ octant_colour(rank < other ? octant : other_octant)) & 1) ==
           (rank < other);
}

void abut_border_free(Border *border);

abut_status abut_border_make_ghost(const abut_mpi_world *world, uint32_t label, Ghost *ghost);

/* Once the summaries are shared: writes the mail of ghosts, and lists the locals of residents. */
abut_status abut_border_write_ghosts(abut_mpi_world *world);

/* Fills the scratch world with the ghosts that were received, and their locals. */
abut_status abut_border_seat_guests(abut_mpi_world *world, const Ghost *ghosts, size_t count);

/* The same two steps for a border that still holds. */
abut_status abut_border_write_poses(abut_mpi_world *world, bool rotated);
abut_status abut_border_move_guests(abut_mpi_world *world, const void *poses, size_t count,
                                    bool rotated);

/* Collides the guests, writes the mail of crossings, and adds to the counters. */
abut_status abut_border_cross(abut_mpi_world *world, abut_mpi_audience audience,
                              abut_counters *counters);
