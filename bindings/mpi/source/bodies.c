/* Bodies and excluded pairs: giving them to a rank, changing them, and handing them over. */
#include "world.h"

/* 0 for none, or for geometry that is not registered. */
static uint32_t handle_of(const abut_mpi_world *world, const abut_geometry *geometry) {
    const uint64_t address = (uintptr_t)geometry;
    if (!geometry || world->registered.count == 0) return 0;
    const Registered *entry = bsearch(&address, world->registered.items, world->registered.count,
                                      sizeof *entry, abut_mpi_compare_ids);
    return entry ? (uint32_t)entry->place : 0;
}

abut_status abut_mpi_pack(const abut_mpi_world *world, uint32_t label, Parcel *parcel) {
    parcel->id = id_of(&world->roster, label);
    parcel->owner = world->mail.rank;
    TRY(abut_roster_body(&world->roster, label, &parcel->body));
    parcel->geometry = handle_of(world, parcel->body.shape.geometry);
    parcel->body.shape.geometry = NULL;
    parcel->flags = world->roster.flags.items[label];
    return ABUT_OK;
}

abut_body_def abut_mpi_unpack(const abut_mpi_world *world, const Parcel *parcel) {
    abut_body_def body = parcel->body;
    body.shape.geometry = parcel->geometry ? world->geometry.items[parcel->geometry - 1] : NULL;
    return body;
}

static abut_status check_registered(const abut_mpi_world *world, size_t count,
                                    const abut_body_def *bodies) {
    for (size_t row = 0; bodies && row < count; row++) {
        const abut_geometry *geometry = abut_def_at(bodies, row).shape.geometry;
        if (geometry && !handle_of(world, geometry))
            return REFUSE("bodies, row %zu: its geometry has not been through abut_mpi_register",
                          row);
    }
    return ABUT_OK;
}

/* Adds on every rank or on none. */
static abut_status add_together(abut_mpi_world *world, abut_status status, size_t count,
                                const uint64_t *ids, const abut_body_def *bodies) {
    if (status == ABUT_OK) status = abut_roster_add(&world->roster, count, ids, bodies);
    const abut_status agreed = agree(world, status);
    if (agreed != ABUT_OK && status == ABUT_OK) abut_roster_remove(&world->roster, count, ids);
    return agreed;
}

abut_status abut_mpi_add(abut_mpi_world *world, size_t count, const uint64_t *ids,
                         const abut_body_def *bodies) {
    REQUIRE_WORLD(world);
    return add_together(world, check_registered(world, count, bodies), count, ids, bodies);
}

abut_status abut_mpi_remove(abut_mpi_world *world, size_t count, const uint64_t *ids) {
    REQUIRE_WORLD(world);
    const uint32_t *labels;
    TRY(agree(world, abut_roster_find(&world->roster, count, ids, &labels)));
    return agree(world, abut_roster_remove(&world->roster, count, ids));
}

abut_status abut_mpi_set_poses(abut_mpi_world *world, size_t count, const uint64_t *ids,
                               abut_view positions, abut_view rotations) {
    REQUIRE_WORLD(world);
    const uint32_t *labels;
    abut_status status = abut_roster_find(&world->roster, count, ids, &labels);
    if (status == ABUT_OK)
        status =
            core(abut_world_set_poses(world->roster.world, count, labels, positions, rotations));
    if (status == ABUT_OK) {
        abut_leash_follow(&world->border.leash, &world->roster, &world->def, count, labels,
                          positions, rotations);
        world->border.rotated |= count > 0 && rotations.rows;
    }
    return agree(world, status);
}

abut_status abut_mpi_set_bodies(abut_mpi_world *world, size_t count, const uint64_t *ids,
                                const abut_body_def *bodies) {
    REQUIRE_WORLD(world);
    const abut_status status = check_registered(world, count, bodies);
    return agree(world, status ? status : abut_roster_set(&world->roster, count, ids, bodies));
}

abut_status abut_mpi_get_ids(const abut_mpi_world *world, const uint64_t **ids, size_t *count) {
    REQUIRE_WORLD(world);
    if (!ids || !count) return REFUSE("%s is null", ids ? "count" : "ids");
    *ids = world->roster.ids.items;
    *count = world->roster.ids.count;
    return ABUT_OK;
}

abut_status abut_mpi_get_poses(abut_mpi_world *world, size_t count, const uint64_t *ids,
                               abut_out_view positions, abut_out_view rotations) {
    REQUIRE_WORLD(world);
    const uint32_t *labels;
    TRY(abut_roster_find(&world->roster, count, ids, &labels));
    return core(abut_world_get_poses(world->roster.world, count, labels, positions, rotations));
}

abut_status abut_mpi_get_bodies(abut_mpi_world *world, size_t count, const uint64_t *ids,
                                abut_body_def *bodies) {
    REQUIRE_WORLD(world);
    const uint32_t *labels;
    TRY(abut_roster_find(&world->roster, count, ids, &labels));
    return core(abut_world_get_bodies(world->roster.world, count, labels, bodies));
}

static abut_mpi_pair ordered_pair(uint64_t a, uint64_t b) {
    return a < b ? (abut_mpi_pair){a, b} : (abut_mpi_pair){b, a};
}

static bool holds(const IdPairs *sorted, abut_mpi_pair pair) {
    return sorted->count &&
           bsearch(&pair, sorted->items, sorted->count, sizeof pair, abut_mpi_compare_pairs);
}

bool abut_mpi_is_excluded(const abut_mpi_world *world, uint64_t a, uint64_t b) {
    return holds(&world->excluded, ordered_pair(a, b));
}

static abut_status read_pairs(abut_mpi_world *world, size_t count, const abut_mpi_pair *pairs,
                              IdPairs *read) {
    if (count && !pairs) return REFUSE("pairs is null");
    for (size_t row = 0; row < count; row++) {
        if (pairs[row].a == pairs[row].b)
            return REFUSE("pairs, row %zu: it names one body twice", row);
        TRY(APPEND(*read, ordered_pair(pairs[row].a, pairs[row].b)));
    }
    SORT(*read, abut_mpi_compare_pairs);
    return MAKE_ROOM(world->excluded, world->excluded.count + count);
}

abut_status abut_mpi_set_excluded(abut_mpi_world *world, size_t count, const abut_mpi_pair *pairs,
                                  bool excluded) {
    REQUIRE_WORLD(world);
    IdPairs read = {0}, *list = &world->excluded;
    const abut_status status = agree(world, read_pairs(world, count, pairs, &read));
    if (status == ABUT_OK && read.count > 0) {
        size_t kept = 0;
        for (size_t i = 0; i < list->count; i++)
            if (!holds(&read, list->items[i])) list->items[kept++] = list->items[i];
        for (size_t i = 0; excluded && i < read.count; i++)
            if (i == 0 || abut_mpi_compare_pairs(&read.items[i - 1], &read.items[i]))
                list->items[kept++] = read.items[i];
        list->count = kept;
        SORT(*list, abut_mpi_compare_pairs);
        world->excluded_changed = true;
    }
    free(read.items);
    return status;
}

abut_status abut_mpi_clear_excluded(abut_mpi_world *world, abut_world *inner) {
    const abut_pair *old;
    size_t count;
    TRY(core(abut_world_get_excluded(inner, &old, &count)));
    world->scratch_pairs.count = 0;
    if (count == 0) return ABUT_OK;
    TRY(MAKE_ROOM(world->scratch_pairs, count));
    memcpy(world->scratch_pairs.items, old, count * sizeof *old);
    return core(abut_world_set_excluded(inner, count, world->scratch_pairs.items, false));
}

abut_status abut_mpi_update_excluded(abut_mpi_world *world) {
    Roster *roster = &world->roster;
    if (!roster->relabelled && !world->excluded_changed) return ABUT_OK;
    TRY(abut_mpi_clear_excluded(world, roster->world));
    for (size_t i = 0; i < world->excluded.count; i++) {
        const abut_pair pair = {abut_roster_label(roster, world->excluded.items[i].a),
                                abut_roster_label(roster, world->excluded.items[i].b)};
        if (pair.a != NO_LABEL && pair.b != NO_LABEL) TRY(APPEND(world->scratch_pairs, pair));
    }
    TRY(core(abut_world_set_excluded(roster->world, world->scratch_pairs.count,
                                     world->scratch_pairs.items, true)));
    roster->relabelled = world->excluded_changed = false;
    return ABUT_OK;
}

typedef struct Transfer {
    IdPairs leaving; /* each id with its new rank, sorted */
    Ids left, arrived;
} Transfer;

static abut_status write_bodies(abut_mpi_world *world, size_t count, const uint64_t *ids,
                                const int *ranks, Transfer *transfer) {
    const uint32_t *labels;
    if (count && !ranks) return REFUSE("ranks is null");
    TRY(abut_roster_find(&world->roster, count, ids, &labels));
    for (size_t row = 0; row < count; row++) {
        if (ranks[row] < 0 || ranks[row] >= world->mail.ranks)
            return REFUSE("ranks, row %zu: there is no rank %d", row, ranks[row]);
        if (ranks[row] == world->mail.rank) continue;
        Parcel parcel;
        TRY(abut_mpi_pack(world, labels ? labels[row] : (uint32_t)row, &parcel));
        TRY(abut_mail_write(&world->mail, ranks[row], &parcel));
        TRY(APPEND(transfer->leaving, (abut_mpi_pair){parcel.id, (uint64_t)ranks[row]}));
        TRY(APPEND(transfer->left, parcel.id));
    }
    SORT(transfer->leaving, abut_mpi_compare_pairs);
    return ABUT_OK;
}

static abut_status read_bodies(abut_mpi_world *world, Transfer *transfer) {
    const Parcel *parcels = abut_mail_collect(&world->mail);
    world->scratch_bodies.count = 0;
    for (size_t i = 0; i < world->mail.received_count; i++) {
        TRY(APPEND(transfer->arrived, parcels[i].id));
        TRY(APPEND(world->scratch_bodies, abut_mpi_unpack(world, &parcels[i])));
    }
    return ABUT_OK;
}

static const abut_mpi_pair *find_leaving(const Transfer *transfer, uint64_t id) {
    if (transfer->leaving.count == 0) return NULL;
    return bsearch(&id, transfer->leaving.items, transfer->leaving.count, sizeof(abut_mpi_pair),
                   abut_mpi_compare_ids);
}

static abut_status write_excluded(abut_mpi_world *world, const Transfer *transfer) {
    for (size_t i = 0; i < 2 * world->excluded.count; i++) {
        const abut_mpi_pair *pair = &world->excluded.items[i / 2];
        const abut_mpi_pair *leaving = find_leaving(transfer, i % 2 ? pair->b : pair->a);
        if (leaving) TRY(abut_mail_write(&world->mail, (int)leaving->b, pair));
    }
    return ABUT_OK;
}

/* A pair that went with a body is forgotten unless its other body is here. */
static void forget_excluded(abut_mpi_world *world, const Transfer *transfer) {
    size_t kept = 0;
    for (size_t i = 0; i < world->excluded.count; i++) {
        const abut_mpi_pair pair = world->excluded.items[i];
        world->excluded.items[kept] = pair;
        kept += (!find_leaving(transfer, pair.a) && !find_leaving(transfer, pair.b)) ||
                abut_roster_label(&world->roster, pair.a) != NO_LABEL ||
                abut_roster_label(&world->roster, pair.b) != NO_LABEL;
    }
    world->excluded.count = kept;
}

/* Bodies leave only once they have arrived everywhere. */
static abut_status hand_over(abut_mpi_world *world, size_t count, const uint64_t *ids,
                             const int *ranks, Transfer *transfer) {
    Mail *mail = &world->mail;
    mail_begin(mail, sizeof(Parcel));
    TRY(abut_mail_post(mail, write_bodies(world, count, ids, ranks, transfer)));
    const abut_status status = read_bodies(world, transfer);
    mail_begin(mail, sizeof(abut_mpi_pair));
    TRY(abut_mail_post(mail, status ? status : write_excluded(world, transfer)));
    const abut_mpi_pair *pairs = abut_mail_collect(mail);
    TRY(abut_mpi_set_excluded(world, mail->received_count, pairs, true));
    TRY(add_together(world, ABUT_OK, transfer->arrived.count, transfer->arrived.items,
                     world->scratch_bodies.items));
    TRY(agree(world,
              abut_roster_remove(&world->roster, transfer->left.count, transfer->left.items)));
    forget_excluded(world, transfer);
    return ABUT_OK;
}

abut_status abut_mpi_hand_over(abut_mpi_world *world, size_t count, const uint64_t *ids,
                               const int *ranks) {
    REQUIRE_WORLD(world);
    Transfer transfer = {0};
    const abut_status status = hand_over(world, count, ids, ranks, &transfer);
    free(transfer.leaving.items);
    free(transfer.left.items);
    free(transfer.arrived.items);
    return status;
}
