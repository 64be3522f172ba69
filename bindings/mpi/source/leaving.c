/* Bodies that leave a rank: removed, or handed over. Whatever can fail is done and agreed on before
   any of them goes, since taking bodies out of a roster needs no memory. */
#include "world.h"

/* In place of a rank, for a body that is removed. */
enum { EVERY_RANK = -1 };

typedef struct Transfer {
    IdPairs leaving; /* each id with its new rank, sorted */
    Ids left, arrived;
    IdPairs excluded; /* that other ranks sent */
} Transfer;

static void free_transfer(Transfer *transfer) {
    free(transfer->leaving.items);
    free(transfer->left.items);
    free(transfer->arrived.items);
    free(transfer->excluded.items);
}

static abut_status note_leaving(Transfer *transfer, uint64_t id, int rank) {
    TRY(APPEND(transfer->leaving, (abut_mpi_pair){id, (uint64_t)rank}));
    return APPEND(transfer->left, id);
}

static abut_status write_excluded(abut_mpi_world *world, Transfer *transfer) {
    Mail *mail = &world->mail;
    IdPairs *leaving = &transfer->leaving;
    if (leaving->count == 0 || world->excluded.count == 0) return ABUT_OK;
    SORT(*leaving, abut_mpi_compare_ids);
    for (size_t i = 0; i < 2 * world->excluded.count; i++) {
        const abut_mpi_pair *pair = &world->excluded.items[i / 2];
        const abut_mpi_pair *body = bsearch(i % 2 ? &pair->b : &pair->a, leaving->items,
                                            leaving->count, sizeof *body, abut_mpi_compare_ids);
        if (body && body->b != (uint64_t)EVERY_RANK)
            TRY(abut_mail_write(mail, (int)body->b, pair));
        else
            for (int rank = 0; body && rank < mail->ranks; rank++)
                TRY(abut_mail_write(mail, rank, pair));
    }
    return ABUT_OK;
}

/* Collective. Sends the pairs that name each leaving body to where it goes, or else to all. */
static abut_status share_excluded(abut_mpi_world *world, abut_status status, Transfer *transfer) {
    Mail *mail = &world->mail;
    mail_begin(mail, sizeof(abut_mpi_pair));
    TRY(abut_mail_post(mail, status ? status : write_excluded(world, transfer)));
    const abut_mpi_pair *pairs = abut_mail_collect(mail);
    return agree(world,
                 abut_mpi_read_pairs(world, mail->received_count, pairs, &transfer->excluded));
}

static void finish(abut_mpi_world *world, const Transfer *transfer, bool excluded) {
    abut_roster_remove(&world->roster, transfer->left.count, transfer->left.items);
    if (transfer->left.count + transfer->excluded.count > 0)
        abut_mpi_apply_pairs(world, &transfer->excluded, excluded);
}

static abut_status list_removed(abut_mpi_world *world, size_t count, const uint64_t *ids,
                                Transfer *transfer) {
    const uint32_t *labels;
    TRY(abut_roster_find(&world->roster, count, ids, &labels));
    for (size_t row = 0; row < count; row++)
        TRY(note_leaving(transfer, ids ? ids[row] : world->roster.ids.items[row], EVERY_RANK));
    return ABUT_OK;
}

abut_status abut_mpi_remove(abut_mpi_world *world, size_t count, const uint64_t *ids) {
    REQUIRE_WORLD(world);
    Transfer transfer = {0};
    const abut_status status =
        share_excluded(world, list_removed(world, count, ids, &transfer), &transfer);
    if (status == ABUT_OK) finish(world, &transfer, false);
    free_transfer(&transfer);
    return status;
}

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
        TRY(note_leaving(transfer, parcel.id, ranks[row]));
    }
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

static abut_status hand_over(abut_mpi_world *world, size_t count, const uint64_t *ids,
                             const int *ranks, Transfer *transfer) {
    mail_begin(&world->mail, sizeof(Parcel));
    TRY(abut_mail_post(&world->mail, write_bodies(world, count, ids, ranks, transfer)));
    TRY(share_excluded(world, read_bodies(world, transfer), transfer));
    TRY(abut_mpi_add(world, transfer->arrived.count, transfer->arrived.items,
                     world->scratch_bodies.items));
    finish(world, transfer, true);
    return ABUT_OK;
}

abut_status abut_mpi_hand_over(abut_mpi_world *world, size_t count, const uint64_t *ids,
                               const int *ranks) {
    REQUIRE_WORLD(world);
    Transfer transfer = {0};
    const abut_status status = hand_over(world, count, ids, ranks, &transfer);
    free_transfer(&transfer);
    return status;
}
