#include "clumps.h"

/* A push through a row of touching bodies would otherwise take a round for each. */
enum { PATIENT_ROUNDS = 12 };

static uint32_t root_of(Clumps *clumps, uint32_t label) {
    Member *members = clumps->members.items;
    for (; members[label].parent != label; label = members[label].parent)
        members[label].parent = members[members[label].parent].parent;
    return label;
}

Clump *abut_clump_of(Clumps *clumps, uint32_t label) {
    return &clumps->members.items[root_of(clumps, label)].clump;
}

/* Tells whether that was news. */
static bool absorb(Clump *clump, Clump other) {
    const bool news = other.name < clump->name || other.restless > clump->restless;
    if (other.name < clump->name) clump->name = other.name, clump->host = other.host;
    clump->restless |= other.restless;
    return news;
}

static abut_status add_link(Clumps *clumps, Link link, const uint8_t flags[2], bool is_deep,
                            uint32_t round) {
    link.deep_since = is_deep ? round : UINT32_MAX;
    link.movable[0] = is_movable(flags[0]);
    link.movable[1] = is_movable(flags[1]);
    if ((flags[0] | flags[1]) & SENSOR || (!link.movable[0] && !link.movable[1])) return ABUT_OK;
    return is_deep || round >= PATIENT_ROUNDS ? APPEND(clumps->links, link) : ABUT_OK;
}

static abut_status add_links(Clumps *clumps, const Found *found, uint32_t round, double deep) {
    const Roster *roster = &clumps->world->roster;
    const int self = clumps->world->mail.rank;
    for (size_t i = 0; i < found->own->count; i++) {
        const abut_contact *item = &found->own->items[i];
        const Link link = {{id_of(roster, item->a), id_of(roster, item->b)}, {self, self}};
        const uint8_t flags[2] = {roster->flags.items[item->a], roster->flags.items[item->b]};
        TRY(add_link(clumps, link, flags, item->distance < deep, round));
    }
    for (size_t i = 0; i < found->crossing_count; i++) {
        const Crossing *item = &found->crossings[i];
        const Link link = {{item->contact.a, item->contact.b}, {item->owners[0], item->owners[1]}};
        TRY(add_link(clumps, link, item->flags, item->contact.distance < deep, round));
    }

    SORT(clumps->links, abut_mpi_compare_pairs);
    Link *links = clumps->links.items;
    size_t kept = 0;
    for (size_t i = 0; i < clumps->links.count; i++) {
        if (kept == 0 || abut_mpi_compare_pairs(&links[kept - 1], &links[i]))
            links[kept++] = links[i];
        else if (links[i].deep_since < links[kept - 1].deep_since)
            links[kept - 1] = links[i];
    }
    clumps->links.count = kept;
    return ABUT_OK;
}

/* The label at one end of a link, if that is a movable body of this rank. */
static uint32_t own_end(const Clumps *clumps, const Link *link, int end) {
    if (!link->movable[end] || link->owners[end] != clumps->world->mail.rank) return NO_LABEL;
    return abut_roster_label(&clumps->world->roster, link->ids[end]);
}

static void join_own(Clumps *clumps, uint32_t round) {
    for (size_t i = 0; i < clumps->links.count; i++) {
        const Link *link = &clumps->links.items[i];
        const uint32_t a = own_end(clumps, link, 0), b = own_end(clumps, link, 1);
        if (a != NO_LABEL && b != NO_LABEL) {
            absorb(abut_clump_of(clumps, a), *abut_clump_of(clumps, b));
            clumps->members.items[root_of(clumps, b)].parent = root_of(clumps, a);
        }
        const uint32_t own = a != NO_LABEL ? a : b;
        if (link->deep_since == round && own != NO_LABEL)
            abut_clump_of(clumps, own)->restless = true;
    }
}

/* Tells of each own movable body's clump across its links: to the movable bodies of other ranks, or
   else, if it is restless, to the anchored ones. */
static abut_status write_notices(Clumps *clumps, bool to_anchors) {
    Mail *mail = &clumps->world->mail;
    mail_begin(mail, sizeof(Notice));
    for (size_t i = 0; i < 2 * clumps->links.count; i++) {
        const Link *link = &clumps->links.items[i / 2];
        const int end = (int)(i % 2), far = 1 - end;
        if (link->movable[far] == to_anchors || (!to_anchors && link->owners[far] == mail->rank))
            continue;
        const uint32_t label = own_end(clumps, link, end);
        if (label == NO_LABEL) continue;
        const Notice notice = {link->ids[far], *abut_clump_of(clumps, label)};
        if (notice.clump.restless || !to_anchors)
            TRY(abut_mail_write(mail, link->owners[far], &notice));
    }
    return ABUT_OK;
}

abut_status abut_clumps_grow(Clumps *clumps, uint32_t round, double deep) {
    abut_mpi_world *world = clumps->world;
    Found found;
    TRY(abut_mpi_find(world, ABUT_MPI_BOTH_OWNERS, &found));
    TRY(agree(world, add_links(clumps, &found, round, deep)));
    join_own(clumps, round);
    for (int news = true; news;) {
        TRY(abut_mail_post(&world->mail, write_notices(clumps, false)));
        const Notice *notices = abut_mail_collect(&world->mail);
        news = false;
        for (size_t i = 0; i < world->mail.received_count; i++)
            news |= absorb(abut_clump_of(clumps, abut_roster_label(&world->roster, notices[i].id)),
                           notices[i].clump);
        MPI_Allreduce(MPI_IN_PLACE, &news, 1, MPI_INT, MPI_LOR, world->mail.communicator);
    }
    return ABUT_OK;
}

abut_status abut_clumps_call_anchors(Clumps *clumps) {
    return abut_mail_post(&clumps->world->mail, write_notices(clumps, true));
}
