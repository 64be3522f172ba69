/* A frame across ranks: each finds its own contacts while the ghosts travel, and then those across
   its borders. */
#include "world.h"

/* The pairs that are counted by arithmetic go to the higher of their two ranks. */
static void count_pairs_with_lower_ranks(const abut_mpi_world *world, abut_counters *counters) {
    const Summary *own = &world->border.summaries.items[world->mail.rank];
    for (const Summary *other = world->border.summaries.items; other < own; other++) {
        counters->candidates += own->bodies * other->bodies;
        counters->filtered += own->bodies * other->bodies - own->enabled * other->enabled;
        if (!world->def.anchored_pairs) counters->filtered += own->anchored * other->anchored;
    }
}

/* Collective. Leaves the space's reach wide enough for any two bodies' margins and skins. */
static abut_status survey(abut_mpi_world *world, bool with_skin) {
    Border *border = &world->border;
    Summary own;
    if (world->roster.edited) abut_roster_measure_margins(&world->roster);
    abut_status status = abut_leash_reset(&border->leash, &world->roster, with_skin);
    if (status == ABUT_OK)
        status =
            abut_region_survey(&border->region, &border->leash, &world->roster, &world->def, &own);
    TRY(agree(world, status));
    world->roster.edited = false;
    MPI_Allgather(&own, sizeof own, MPI_BYTE, border->summaries.items, sizeof own, MPI_BYTE,
                  world->mail.communicator);

    double margin = 0, size = INFINITY;
    for (size_t rank = 0; rank < border->summaries.count; rank++) {
        margin = higher(margin, border->summaries.items[rank].max_margin);
        size = lower(size, border->summaries.items[rank].size);
    }
    const bool sized = with_skin && isfinite(size);
    border->skin.length = sized ? border->skin.share * (size + world->def.margin) : 0;
    border->space = space_of(&world->def);
    border->space.reach = world->def.margin + 2 * (margin + border->skin.length);
    return ABUT_OK;
}

/* Collective. */
static unsigned share_news(const abut_mpi_world *world) {
    const Border *border = &world->border;
    const double strayed = border->leash.moved + border->leash.turned;
    unsigned news = (strayed > 0) * MOVED | border->rotated * ROTATED;
    if (!border->intact || world->roster.edited)
        news |= CHANGED;
    else if (strayed > border->skin.length)
        news |= STRAYED;
    MPI_Allreduce(MPI_IN_PLACE, &news, 1, MPI_UNSIGNED, MPI_BOR, world->mail.communicator);
    return news;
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

/* Collective. Starts the ghosts on their way: whole, or only their poses. */
static abut_status post_ghosts(abut_mpi_world *world, unsigned news) {
    if (!(news & (STRAYED | CHANGED)))
        return abut_mail_post(&world->mail, abut_border_write_poses(world, news & ROTATED));
    TRY(survey(world, abut_skin_renew(&world->border.skin, news)));
    return abut_mail_post(&world->mail, abut_border_write_ghosts(world));
}

static abut_status meet_ghosts(abut_mpi_world *world, unsigned news, const void *received,
                               abut_mpi_audience audience, Found *found) {
    TRY(news & (STRAYED | CHANGED)
            ? abut_border_seat_guests(world, received, found->ghosts)
            : abut_border_move_guests(world, received, found->ghosts, news & ROTATED));
    return abut_border_cross(world, audience, &found->counters);
}

abut_status abut_mpi_find(abut_mpi_world *world, abut_mpi_audience audience, Found *found) {
    Mail *mail = &world->mail;
    Border *border = &world->border;
    *found = (Found){0};
    if (mail->ranks == 1) return agree(world, find_own(world, found));
    const unsigned news = share_news(world);
    border->intact = border->rotated = false;

    TRY(post_ghosts(world, news));
    const abut_status status = find_own(world, found);
    const void *received = abut_mail_collect(mail);
    found->ghosts = mail->received_count;

    mail_begin(mail, sizeof(Crossing));
    TRY(abut_mail_post(mail,
                       status ? status : meet_ghosts(world, news, received, audience, found)));
    Crossing *crossings = abut_mail_collect(mail);
    qsort(crossings, mail->received_count, sizeof *crossings, compare_crossings);
    found->crossings = crossings;
    found->crossing_count = mail->received_count;
    count_pairs_with_lower_ranks(world, &found->counters);
    border->intact = true;
    border->skin.frames++;
    return ABUT_OK;
}
