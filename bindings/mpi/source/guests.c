/* Keeps ghosts and their locals in the scratch world. They are there in the order of their ids, so
   their contacts have the bits of one world's. */
#include "world.h"

#include <inttypes.h>

/* The categories of guests. With these a local meets only the ghosts whose pairs are worked out
   here, and two locals or two ghosts never meet. */
enum { EVEN_LOCAL = 1, ODD_LOCAL = 2, ROAMING_LOCAL = 4, GHOST = 8 };

static uint64_t local_category(const Ghost *local) {
    return local->roams ? ROAMING_LOCAL : octant_colour(local->octant) ? ODD_LOCAL : EVEN_LOCAL;
}

static uint64_t ghost_mask(const Ghost *ghost, int self) {
    const bool even = takes_pair(self, 0, ghost->parcel.owner, ghost->octant);
    const bool odd = takes_pair(self, 1, ghost->parcel.owner, ghost->octant);
    return ghost->roams ? EVEN_LOCAL | ODD_LOCAL | even * ROAMING_LOCAL
                        : even * EVEN_LOCAL | odd * ODD_LOCAL;
}

static int compare_labels(const void *a, const void *b) {
    return order(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Adds the residents that roaming ghosts may meet, and the own roamers. */
static abut_status add_locals_of_roamers(abut_mpi_world *world, const Ghost *ghosts, size_t count) {
    Border *border = &world->border;
    Labels *locals = &border->locals;
    bool roamers = false;
    for (const Ghost *ghost = ghosts; ghost < ghosts + count; ghost++) {
        if (!ghost->roams) continue;
        roamers = true;
        if (ghost->parcel.body.shape.type == ABUT_SHAPE_PLANE)
            abut_region_paint_plane(&border->region, &border->space, &ghost->parcel.body);
        else
            abut_region_paint(&border->region, &border->space, &ghost->zone);
    }
    if (!roamers) return ABUT_OK;
    TRY(abut_region_take_painted(&border->region, &world->roster, locals));
    for (size_t i = 0; i < border->region.roamers.count; i++)
        TRY(APPEND(*locals, border->region.roamers.items[i]));
    SORT(*locals, compare_labels);
    size_t kept = 0;
    for (size_t i = 0; i < locals->count; i++)
        if (i == 0 || locals->items[i] != locals->items[i - 1])
            locals->items[kept++] = locals->items[i];
    locals->count = kept;
    return ABUT_OK;
}

static abut_status sort_entries(abut_mpi_world *world, const Ghost *ghosts, size_t count) {
    Border *border = &world->border;
    TRY(RESIZE(border->entries, count + border->locals.count));
    for (size_t i = 0; i < border->entries.count; i++)
        border->entries.items[i] =
            (Entry){i < count ? ghosts[i].parcel.id
                              : id_of(&world->roster, border->locals.items[i - count]),
                    i};
    SORT(border->entries, abut_mpi_compare_ids);
    return ABUT_OK;
}

/* The scratch world has the filters above, and the guest keeps those that it was given. */
static void seat(abut_mpi_world *world, size_t place, const Ghost *ghost) {
    const Parcel *parcel = &ghost->parcel;
    const int self = world->mail.rank;
    abut_body_def *body = &world->scratch_bodies.items[place];
    *body = abut_mpi_unpack(world, parcel);
    world->border.guests.items[place] =
        (Guest){parcel->id,  body->category, body->mask,    ghost->row,
                body->actor, parcel->owner,  parcel->flags, body->self_collision};
    world->border.selective |= !body->category || body->mask != UINT64_MAX || body->actor;
    body->actor = 0;
    body->category = parcel->owner == self ? local_category(ghost) : GHOST;
    body->mask = parcel->owner == self ? GHOST : ghost_mask(ghost, self);
}

abut_status abut_border_seat_guests(abut_mpi_world *world, const Ghost *ghosts, size_t count) {
    Border *border = &world->border;
    if (count == 0) border->locals.count = 0;
    TRY(add_locals_of_roamers(world, ghosts, count));
    TRY(sort_entries(world, ghosts, count));
    TRY(RESIZE(border->places, border->entries.count));
    TRY(RESIZE(border->guests, border->entries.count));
    TRY(RESIZE(world->scratch_bodies, border->entries.count));
    border->selective = false;
    for (size_t place = 0; place < border->entries.count; place++) {
        const size_t index = (size_t)border->entries.items[place].index;
        const Guest *guest = &border->guests.items[place];
        border->places.items[index] = (uint32_t)place;
        Ghost local;
        if (index >= count)
            TRY(abut_border_make_ghost(world, border->locals.items[index - count], &local));
        seat(world, place, index < count ? &ghosts[index] : &local);
        if (place > 0 && guest[-1].id == guest->id)
            return REFUSE("id %" PRIu64 " is owned by both rank %d and rank %d", guest->id,
                          (int)guest[-1].owner, (int)guest->owner);
    }
    return abut_mpi_fill_scratch(world);
}

static size_t pose_size(bool rotated) {
    return rotated ? sizeof(Pose) : offsetof(Pose, rotation);
}

static abut_status read_poses(abut_mpi_world *world, const Labels *labels, bool rotated) {
    TRY(RESIZE(world->border.poses, labels->count));
    Pose *poses = memset(world->border.poses.items, 0, labels->count * sizeof *poses);
    return core(
        abut_world_get_poses(world->roster.world, labels->count, labels->items,
                             abut_out_f64(poses->position, sizeof *poses),
                             abut_out_f64(rotated ? poses->rotation : NULL, sizeof *poses)));
}

abut_status abut_border_write_poses(abut_mpi_world *world, bool rotated) {
    const Border *border = &world->border;
    mail_begin(&world->mail, pose_size(rotated));
    TRY(read_poses(world, &border->sent, rotated));
    for (size_t i = 0; i < border->sent.count; i++)
        TRY(abut_mail_write(&world->mail, (int)border->sent_to.items[i], &border->poses.items[i]));
    return ABUT_OK;
}

static abut_status set_poses(abut_world *scratch, size_t count, const uint32_t *places,
                             const double *poses, size_t stride, bool rotated) {
    return core(abut_world_set_poses(scratch, count, places, abut_f64(poses, stride),
                                     abut_f64(rotated ? poses + 3 : NULL, stride)));
}

abut_status abut_border_move_guests(abut_mpi_world *world, const void *poses, size_t count,
                                    bool rotated) {
    const Border *border = &world->border;
    const uint32_t *places = border->places.items;
    TRY(set_poses(world->scratch, count, places, poses, pose_size(rotated), rotated));
    TRY(read_poses(world, &border->locals, rotated));
    return set_poses(world->scratch, border->locals.count, places + count,
                     border->poses.items->position, sizeof(Pose), rotated);
}
