/* A rank's contacts under global ids: its own and its crossings, merged into one order. */
#include "world.h"

static abut_status make_room(abut_mpi_world *world, const Found *found) {
    const size_t count = found->own->count + found->crossing_count;
    const size_t points = found->own->point_count + ABUT_MAX_POINTS * found->crossing_count;
    if (points > UINT32_MAX) {
        abut_mpi_set_error("more than 2^32 points on one rank; use more ranks");
        return ABUT_LIMIT_EXCEEDED;
    }
    TRY(MAKE_ROOM(world->items, count));
    TRY(MAKE_ROOM(world->points, points));
    TRY(MAKE_ROOM(world->parts, world->def.report & ABUT_REPORT_PARTS ? count : 0));
    return MAKE_ROOM(world->images, world->def.report & ABUT_REPORT_IMAGES ? count : 0);
}

static inline void append(abut_mpi_world *world, abut_mpi_contact item, const abut_point *points,
                          const abut_parts *parts, const abut_image *image) {
    abut_mpi_contacts *contacts = &world->contacts;
    item.first_point = (uint32_t)contacts->point_count;
    for (uint32_t i = 0; i < item.point_count; i++)
        world->points.items[item.first_point + i] = points[i];
    contacts->point_count += item.point_count;
    if (contacts->parts && parts) world->parts.items[contacts->count] = *parts;
    if (contacts->images && image) world->images.items[contacts->count] = *image;
    world->items.items[contacts->count++] = item;
}

static void append_crossing(abut_mpi_world *world, const Crossing *crossing) {
    append(world, crossing->contact, crossing->points, &crossing->parts, &crossing->image);
}

static void merge(abut_mpi_world *world, const Found *found) {
    const abut_contacts *own = found->own;
    const uint64_t *global = world->roster.global.items;
    size_t next = 0;
    for (size_t i = 0; i < own->count; i++) {
        const abut_contact *from = &own->items[i];
        const abut_mpi_contact item = {global[from->a],
                                       global[from->b],
                                       {from->normal[0], from->normal[1], from->normal[2]},
                                       from->distance,
                                       .point_count = from->point_count};
        for (; next < found->crossing_count; next++) {
            const abut_mpi_contact *other = &found->crossings[next].contact;
            if (other->a > item.a || (other->a == item.a && other->b > item.b)) break;
            append_crossing(world, &found->crossings[next]);
        }
        append(world, item, from->point_count ? own->points + from->first_point : NULL,
               own->parts ? own->parts + i : NULL, own->images ? own->images + i : NULL);
    }
    while (next < found->crossing_count) append_crossing(world, &found->crossings[next++]);
}

abut_status abut_mpi_detect(abut_mpi_world *world, abut_mpi_audience audience,
                            const abut_mpi_contacts **contacts) {
    REQUIRE_WORLD(world);
    const bool known = audience == ABUT_MPI_OWNER_OF_A || audience == ABUT_MPI_BOTH_OWNERS;
    TRY(agree(world, !contacts ? REFUSE("contacts is null")
                     : known   ? ABUT_OK
                               : REFUSE("audience is %d, which is none", (int)audience)));
    TRY(abut_mpi_check_same(world, "audience", &(double){audience}, 1));

    const uint64_t sent_before = world->mail.bytes_sent;
    Found found;
    TRY(abut_mpi_find(world, audience, &found));
    world->contacts = (abut_mpi_contacts){0};
    TRY(agree(world, make_room(world, &found)));
    const uint32_t report = world->def.report;
    world->contacts =
        (abut_mpi_contacts){.items = world->items.items,
                            .points = report & ABUT_REPORT_POINTS ? world->points.items : NULL,
                            .parts = report & ABUT_REPORT_PARTS ? world->parts.items : NULL,
                            .images = report & ABUT_REPORT_IMAGES ? world->images.items : NULL,
                            .counters = found.counters,
                            .ghosts = found.ghosts,
                            .bytes_sent = world->mail.bytes_sent - sent_before};
    merge(world, &found);
    if (contacts) *contacts = &world->contacts;
    return ABUT_OK;
}
