/* Trial poses: a few bodies put elsewhere, against the rest and each other. */
#include "query/queries.h"

/* The pair is measured in the order of its ids, so with the bits that a detect would give. */
static void offer_pair(Asker *asker, uint32_t a, const Transform *at_a, uint32_t b,
                       const Transform *at_b) {
    const Inquiry *inquiry = asker->inquiry;
    const abut_shape *shapes = inquiry->broad->bodies->shapes;
    if (id_of(inquiry, b) < id_of(inquiry, a)) {
        SWAP(uint32_t, a, b);
        SWAP(const Transform *, at_a, at_b);
    }
    abut_offer_near(asker, (Hit){0, id_of(inquiry, a), id_of(inquiry, b)}, &shapes[a], at_a,
                    &shapes[b], at_b);
}

static void against_the_rest(Asker *asker, const Placement *moved) {
    const Inquiry *inquiry = asker->inquiry;
    NearSearch search;
    search_near(inquiry, &moved->bounds, &search);
    for (uint32_t slot; !asker->done && near_next(&search, asker->limit, &slot);) {
        if (!is_visible(asker, slot) || !can_meet(inquiry->broad, moved->slot, slot)) continue;
        Transform image;
        offer_pair(asker, moved->slot, &moved->transform, slot,
                   image_transform(inquiry->broad, slot, search.tour.images.at, &image));
    }
}

static void against_images(Asker *asker, const Placement *moved, const Placement *other) {
    const Domain *domain = &asker->inquiry->domain;
    Images images = abut_images_meeting(domain, &other->bounds, &moved->bounds, asker->limit);
    while (!asker->done && abut_images_next(&images)) {
        Transform image = other->transform;
        image.position = add(image.position, image_offset(domain, images.at));
        offer_pair(asker, moved->slot, &moved->transform, other->slot, &image);
    }
}

static void against_each_other(Asker *asker, const Placement *moved, const Placement *earlier) {
    const Inquiry *inquiry = asker->inquiry;
    const bool periodic = inquiry->domain.periodic;
    for (const Placement *other = earlier; other < moved && !asker->done; other++) {
        if (!periodic && !bounds_within(&moved->bounds, &other->bounds, asker->limit)) continue;
        if (!moved_can_meet(inquiry, moved->slot, other->slot)) continue;
        if (periodic)
            against_images(asker, moved, other);
        else
            offer_pair(asker, moved->slot, &moved->transform, other->slot, &other->transform);
    }
}

/* A body is placed only when its turn comes, so a trial that collides early is cheap. */
static abut_status ask_trial(Asker *asker, size_t row) {
    const Inquiry *inquiry = asker->inquiry;
    const size_t count = inquiry->moved_count;
    if (count == 0) return ABUT_OK;
    Placement *const first = inquiry->hits->placements.items + (size_t)asker->worker * count;
    Placement *moved = first;
    for (size_t i = 0; i < count && !asker->done; i++) {
        moved->slot = moved_slot(inquiry, i);
        if (!takes_part(asker, moved->slot)) continue;
        moved->transform = row_transform(inquiry, row * count + i);
        moved->bounds = abut_shape_bounds(&inquiry->broad->bodies->shapes[moved->slot],
                                          &moved->transform, inquiry->dimensions);
        against_the_rest(asker, moved);
        against_each_other(asker, moved++, first);
    }
    return ABUT_OK;
}

/* A trial pose must fit the period as a real one must. */
static abut_status check_fit(const Inquiry *inquiry) {
    const size_t count = inquiry->moved_count;
    for (size_t row = 0; row < inquiry->count * count; row++) {
        const abut_shape *shape = &inquiry->broad->bodies->shapes[moved_slot(inquiry, row % count)];
        const Transform transform = row_transform(inquiry, row);
        const char *fault =
            abut_domain_fault(&inquiry->domain, shape, &transform, 0, inquiry->dimensions);
        if (fault) return INVALID("rotations, row %zu: %s", row, fault);
    }
    return ABUT_OK;
}

abut_status abut_run_trials(Inquiry *inquiry) {
    Hits *hits = inquiry->hits;
    if (inquiry->domain.periodic) TRY(check_fit(inquiry));
    TRY(RESET(&hits->allocator, hits->placements,
              inquiry->moved_count * (size_t)inquiry->runtime->threads));
    return abut_inquire(inquiry, ask_trial);
}
