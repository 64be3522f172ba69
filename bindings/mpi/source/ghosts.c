/* Chooses the bodies that go to other ranks, and those that wait here for theirs. */
#include "world.h"

void abut_border_free(Border *border) {
    abut_region_free(&border->region);
    for (int i = 0; i < OCTANTS; i++) free(border->neighbours[i].items);
    void *const lists[] = {border->leash.positions.items, border->leash.turns.items,
                           border->summaries.items,       border->sent.items,
                           border->sent_to.items,         border->locals.items,
                           border->places.items,          border->guests.items,
                           border->entries.items,         border->poses.items};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) free(lists[i]);
}

abut_status abut_border_make_ghost(const abut_mpi_world *world, uint32_t label, Ghost *ghost) {
    const Region *region = &world->border.region;
    ghost->row = world->roster.rows.items[label];
    ghost->octant = (uint8_t)octant_of(region, ghost->row);
    ghost->roams = region->homes.items[ghost->row] == roamers_home(region);
    ghost->zone = ghost->roams ? body_zone(&world->roster, label) : (Zone){0};
    return abut_mpi_pack(world, label, &ghost->parcel);
}

static abut_status write_ghost(abut_mpi_world *world, uint32_t label, int rank) {
    Ghost ghost;
    TRY(abut_border_make_ghost(world, label, &ghost));
    TRY(APPEND(world->border.sent, label));
    TRY(APPEND(world->border.sent_to, (uint32_t)rank));
    return abut_mail_write(&world->mail, rank, &ghost);
}

/* Whether another rank needs the own roamers that lie in a zone. */
static bool needs_roamers(const Border *border, int self, int rank, const Zone *zone) {
    const Summary *other = &border->summaries.items[rank];
    for (int i = 0; i < OCTANTS; i++)
        if (zones_meet(&border->space, zone, &other->residents[i])) return true;
    return takes_pair(rank, 0, self, 0) && zones_meet(&border->space, zone, &other->roamers);
}

static abut_status write_roamers(abut_mpi_world *world) {
    const Border *border = &world->border;
    const Labels *roamers = &border->region.roamers;
    const int self = world->mail.rank;
    for (int rank = 0; rank < world->mail.ranks; rank++) {
        if (rank == self ||
            !needs_roamers(border, self, rank, &border->summaries.items[self].roamers))
            continue;
        for (size_t i = 0; i < roamers->count; i++) {
            const Zone zone = body_zone(&world->roster, roamers->items[i]);
            if (needs_roamers(border, self, rank, &zone))
                TRY(write_ghost(world, roamers->items[i], rank));
        }
    }
    return ABUT_OK;
}

/* Lists one zone of another rank under each own octant that it meets, and paints its cells. */
static abut_status note_neighbour(Border *border, int self, int rank, int octant) {
    const Zone *zone = &border->summaries.items[rank].residents[octant];
    bool met = false;
    for (int own = 0; own < OCTANTS; own++) {
        if (!zones_meet(&border->space, &border->summaries.items[self].residents[own], zone))
            continue;
        TRY(APPEND(border->neighbours[own],
                   (Neighbour){*zone, rank, takes_pair(rank, octant, self, own)}));
        met = true;
    }
    if (met) abut_region_paint(&border->region, &border->space, zone);
    return ABUT_OK;
}

/* Sends a resident to each rank that needs it, and tells whether it is needed here. */
static abut_status write_resident(abut_mpi_world *world, uint32_t label, const Zone *zone,
                                  bool *stays) {
    const Border *border = &world->border;
    const int octant = octant_of(&border->region, world->roster.rows.items[label]);
    int sent_to = -1;
    *stays = false;
    for (size_t i = 0; i < border->neighbours[octant].count; i++) {
        const Neighbour *neighbour = &border->neighbours[octant].items[i];
        if (neighbour->takes ? neighbour->rank == sent_to : *stays) continue;
        if (!zones_meet(&border->space, zone, &neighbour->zone)) continue;
        if (neighbour->takes)
            TRY(write_ghost(world, label, sent_to = neighbour->rank));
        else
            *stays = true;
    }
    return ABUT_OK;
}

static abut_status write_residents(abut_mpi_world *world) {
    Labels *near = &world->border.locals;
    Extent extents[EXTENT_BATCH] = {0};
    size_t kept = 0;
    for (size_t i = 0; i < near->count; i++) {
        if (i % EXTENT_BATCH == 0)
            read_extents(&world->roster, least(near->count - i, EXTENT_BATCH), near->items + i,
                         extents);
        const Zone zone = zone_of(&extents[i % EXTENT_BATCH]);
        bool stays;
        TRY(write_resident(world, near->items[i], &zone, &stays));
        if (stays) near->items[kept++] = near->items[i];
    }
    near->count = kept;
    return ABUT_OK;
}

abut_status abut_border_write_ghosts(abut_mpi_world *world) {
    Border *border = &world->border;
    const int self = world->mail.rank;
    mail_begin(&world->mail, sizeof(Ghost));
    border->locals.count = border->sent.count = border->sent_to.count = 0;
    for (int i = 0; i < OCTANTS; i++) border->neighbours[i].count = 0;
    for (int rank = 0; rank < world->mail.ranks; rank++)
        for (int i = 0; rank != self && i < OCTANTS; i++)
            TRY(note_neighbour(border, self, rank, i));
    TRY(abut_region_take_painted(&border->region, &world->roster, &border->locals));
    TRY(write_residents(world));
    return write_roamers(world);
}
