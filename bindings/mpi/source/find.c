/* Finds a rank's own contacts, and those across its borders.

   Each pair of bodies on two ranks is worked out by exactly one of them. A roamer goes to the other
   body's rank; for two of a kind, `takes_pairs_with` decides. The ghosts that a rank receives meet
   its own bodies in the scratch world, in the order of their ids, so the bits are one world's. */
#include "world.h"

#include <inttypes.h>

/* By parity, so that each rank takes about half of its neighbours. */
static bool takes_pairs_with(int rank, int other) {
    return ((rank + other) % 2 == 1) == (rank < other);
}

static bool residents_meet(const Space *space, const Summary *a, const Summary *b) {
    for (int i = 0; i < RESIDENT_ZONES; i++)
        if (abut_meets_residents(space, &a->residents[i], b)) return true;
    return false;
}

static abut_status make_ghost(const abut_mpi_world *world, uint32_t label, bool roams,
                              Ghost *ghost) {
    ghost->roams = roams;
    TRY(abut_body_zone(&world->roster, label, &ghost->zone));
    return abut_mpi_pack(world, label, &ghost->parcel);
}

static abut_status write_ghost(abut_mpi_world *world, uint32_t label, bool roams, int rank) {
    Ghost ghost;
    TRY(make_ghost(world, label, roams, &ghost));
    return abut_mail_write(&world->mail, rank, &ghost);
}

static abut_status write_roamers(abut_mpi_world *world, const Space *space) {
    const Summary *summaries = world->summaries.items;
    const int self = world->mail.rank;
    for (int rank = 0; rank < world->mail.ranks; rank++) {
        const Summary *other = &summaries[rank];
        const Zone *all = &summaries[self].roamers;
        if (rank == self || !(abut_meets_residents(space, all, other) ||
                              abut_zones_meet(space, all, &other->roamers)))
            continue;
        for (size_t i = 0; i < world->region.roamers.count; i++) {
            const uint32_t label = world->region.roamers.items[i];
            Zone zone;
            TRY(abut_body_zone(&world->roster, label, &zone));
            if (abut_meets_residents(space, &zone, other) ||
                (takes_pairs_with(rank, self) && abut_zones_meet(space, &zone, &other->roamers)))
                TRY(write_ghost(world, label, true, rank));
        }
    }
    return ABUT_OK;
}

/* Sends the residents that others need, and leaves in `near` those that will meet theirs here. */
static abut_status write_residents(abut_mpi_world *world, const Space *space) {
    const Summary *summaries = world->summaries.items;
    const int self = world->mail.rank;
    Labels *near = &world->near, *ranks = &world->nearby_ranks;
    near->count = ranks->count = 0;
    for (int rank = 0; rank < world->mail.ranks; rank++) {
        if (rank == self || !residents_meet(space, &summaries[self], &summaries[rank])) continue;
        TRY(APPEND(*ranks, (uint32_t)rank));
        for (int i = 0; i < RESIDENT_ZONES; i++)
            abut_region_paint(&world->region, space, &summaries[rank].residents[i]);
    }
    if (ranks->count > 0) TRY(abut_region_take_painted(&world->region, near));

    size_t kept = 0;
    for (size_t i = 0; i < near->count; i++) {
        const uint32_t label = near->items[i];
        Zone zone;
        bool stays = false;
        TRY(abut_body_zone(&world->roster, label, &zone));
        for (size_t j = 0; j < ranks->count; j++) {
            const int rank = (int)ranks->items[j];
            if (!abut_meets_residents(space, &zone, &summaries[rank])) continue;
            if (takes_pairs_with(self, rank))
                stays = true;
            else
                TRY(write_ghost(world, label, false, rank));
        }
        if (stays) near->items[kept++] = label;
    }
    near->count = kept;
    return ABUT_OK;
}

static abut_status add_own(abut_mpi_world *world, const Labels *labels, bool roams) {
    for (size_t i = 0; i < labels->count; i++) {
        Ghost ghost;
        TRY(make_ghost(world, labels->items[i], roams, &ghost));
        TRY(APPEND(world->border, ghost));
    }
    return ABUT_OK;
}

/* Lists the ghosts with every own body that one may meet, by rising id. */
static abut_status list_border(abut_mpi_world *world, const Space *space, const Ghost *ghosts,
                               size_t count) {
    bool roamers = false;
    TRY(RESIZE(world->border, count));
    for (size_t i = 0; i < count; i++) {
        world->border.items[i] = ghosts[i];
        roamers |= ghosts[i].roams;
        if (ghosts[i].parcel.body.shape.type == ABUT_SHAPE_PLANE)
            abut_region_paint_plane(&world->region, space, &ghosts[i].parcel.body);
        else if (ghosts[i].roams)
            abut_region_paint(&world->region, space, &ghosts[i].zone);
    }
    if (roamers) TRY(abut_region_take_painted(&world->region, &world->near));
    if (roamers) TRY(add_own(world, &world->region.roamers, true));
    TRY(add_own(world, &world->near, false));
    SORT(world->border, abut_mpi_compare_ids);

    Ghost *border = world->border.items;
    size_t kept = 0;
    for (size_t i = 0; i < world->border.count; i++) {
        const Parcel *parcel = &border[i].parcel, *last = kept ? &border[kept - 1].parcel : NULL;
        if (!last || last->id != parcel->id)
            border[kept++] = border[i];
        else if (last->owner != parcel->owner)
            return REFUSE("id %" PRIu64 " is owned by both rank %d and rank %d", parcel->id,
                          (int)last->owner, (int)parcel->owner);
    }
    world->border.count = kept;
    return ABUT_OK;
}

static bool passes_filters(const abut_mpi_world *world, const Parcel *a, const Parcel *b) {
    const abut_body_def *x = &a->body, *y = &b->body;
    if (!(x->category & y->mask) || !(y->category & x->mask)) return false;
    if (x->actor && x->actor == y->actor && !(x->self_collision && y->self_collision)) return false;
    return !abut_mpi_is_excluded(world, a->id, b->id);
}

/* Own bodies become one actor and ghosts another, which leaves the pairs across the border. The
   host's filters are applied to those by excluding what they drop. */
static abut_status stage_border(abut_mpi_world *world, uint64_t *filtered) {
    const Ghost *border = world->border.items;
    const int self = world->mail.rank;
    TRY(RESIZE(world->scratch_bodies, world->border.count));
    for (size_t i = 0; i < world->border.count; i++) {
        abut_body_def *body = &world->scratch_bodies.items[i];
        *body = abut_mpi_unpack(world, &border[i].parcel);
        body->actor = border[i].parcel.owner == self ? 1 : 2;
        body->self_collision = false;
        body->category = body->mask = UINT64_MAX;
    }
    TRY(abut_mpi_fill_scratch(world));

    const abut_pair *pairs;
    size_t count;
    TRY(core(abut_world_pairs(world->scratch, &pairs, &count)));
    world->scratch_pairs.count = 0;
    for (size_t i = 0; i < count; i++) {
        const Ghost *a = &border[pairs[i].a], *b = &border[pairs[i].b];
        const Ghost *own = a->parcel.owner == self ? a : b, *ghost = own == a ? b : a;
        const bool ours =
            own->roams == ghost->roams ? takes_pairs_with(self, ghost->parcel.owner) : ghost->roams;
        if (ours && passes_filters(world, &a->parcel, &b->parcel)) continue;
        *filtered += ours;
        TRY(APPEND(world->scratch_pairs, pairs[i]));
    }
    return core(abut_world_set_excluded(world->scratch, world->scratch_pairs.count,
                                        world->scratch_pairs.items, true));
}

static abut_status write_crossing(abut_mpi_world *world, const abut_contacts *contacts,
                                  size_t index, abut_mpi_audience audience) {
    const abut_contact *item = &contacts->items[index];
    const Parcel *a = &world->border.items[item->a].parcel,
                 *b = &world->border.items[item->b].parcel;
    Crossing crossing = {{a->id,
                          b->id,
                          {item->normal[0], item->normal[1], item->normal[2]},
                          item->distance,
                          (uint32_t)index,
                          item->point_count},
                         .owners = {a->owner, b->owner},
                         .flags = {a->flags, b->flags}};
    if (contacts->parts) crossing.parts = contacts->parts[index];
    if (contacts->images) crossing.image = contacts->images[index];
    for (uint32_t i = 0; i < item->point_count; i++)
        crossing.points[i] = contacts->points[item->first_point + i];
    TRY(abut_mail_write(&world->mail, a->owner, &crossing));
    return audience == ABUT_MPI_BOTH_OWNERS ? abut_mail_write(&world->mail, b->owner, &crossing)
                                            : ABUT_OK;
}

static abut_status cross_border(abut_mpi_world *world, const Space *space, const Ghost *ghosts,
                                abut_mpi_audience audience, Found *found) {
    if (found->ghosts == 0) return ABUT_OK;
    abut_counters *sum = &found->counters;
    const abut_contacts *contacts;
    TRY(list_border(world, space, ghosts, found->ghosts));
    TRY(stage_border(world, &sum->filtered));
    TRY(core(abut_world_detect(world->scratch, &contacts)));
    for (size_t i = 0; i < contacts->count; i++) TRY(write_crossing(world, contacts, i, audience));
    sum->broad_overlaps += contacts->counters.broad_overlaps;
    sum->narrow_calls += contacts->counters.narrow_calls;
    sum->contacts += contacts->counters.contacts;
    sum->points += contacts->counters.points;
    sum->gjk_calls += contacts->counters.gjk_calls;
    sum->epa_calls += contacts->counters.epa_calls;
    sum->unconverged += contacts->counters.unconverged;
    return ABUT_OK;
}

/* The pairs that are counted by arithmetic go to the higher of their two ranks. */
static void count_pairs_with_lower_ranks(const abut_mpi_world *world, abut_counters *counters) {
    const Summary *own = &world->summaries.items[world->mail.rank];
    for (const Summary *other = world->summaries.items; other < own; other++) {
        counters->candidates += own->bodies * other->bodies;
        counters->filtered += own->bodies * other->bodies - own->enabled * other->enabled;
        if (!world->def.anchored_pairs) counters->filtered += own->anchored * other->anchored;
    }
}

/* Collective. Leaves the space's reach wide enough for any two bodies' margins. */
static abut_status share_summaries(abut_mpi_world *world, Space *space) {
    Summary own;
    TRY(agree(world, abut_region_survey(&world->region, &world->roster, space, &own)));
    MPI_Allgather(&own, sizeof own, MPI_BYTE, world->summaries.items, sizeof own, MPI_BYTE,
                  world->mail.communicator);
    for (size_t rank = 0; rank < world->summaries.count; rank++)
        space->reach =
            fmax(space->reach, world->def.margin + 2 * world->summaries.items[rank].max_margin);
    return ABUT_OK;
}

static abut_status find_own(abut_mpi_world *world, Found *found) {
    TRY(abut_mpi_update_excluded(world));
    TRY(core(abut_world_detect(world->roster.world, &found->own)));
    found->counters = found->own->counters;
    return ABUT_OK;
}

static int compare_crossings(const void *a, const void *b) {
    const int by_pair = abut_mpi_compare_pairs(a, b);
    return by_pair ? by_pair
                   : order(((const Crossing *)a)->contact.first_point,
                           ((const Crossing *)b)->contact.first_point);
}

abut_status abut_mpi_find(abut_mpi_world *world, abut_mpi_audience audience, Found *found) {
    Mail *mail = &world->mail;
    *found = (Found){0};
    if (mail->ranks == 1) return agree(world, find_own(world, found));
    const double *period = world->def.period;
    Space space = {world->def.dimensions, {period[0], period[1], period[2]}};
    TRY(share_summaries(world, &space));

    mail_begin(mail, sizeof(Ghost));
    abut_status status = write_residents(world, &space);
    TRY(abut_mail_post(mail, status ? status : write_roamers(world, &space)));
    status = find_own(world, found); /* while the ghosts travel */
    const Ghost *ghosts = abut_mail_collect(mail);
    found->ghosts = mail->received_count;

    mail_begin(mail, sizeof(Crossing));
    TRY(abut_mail_post(mail,
                       status ? status : cross_border(world, &space, ghosts, audience, found)));
    Crossing *crossings = abut_mail_collect(mail);
    qsort(crossings, mail->received_count, sizeof *crossings, compare_crossings);
    found->crossings = crossings;
    found->crossing_count = mail->received_count;
    count_pairs_with_lower_ranks(world, &found->counters);
    return ABUT_OK;
}
