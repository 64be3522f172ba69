#include "support/worlds.h"

static abut_world *chain_of_three(void) {
    abut_world *world = world_from(reporting_def(3));
    for (uint32_t id = 0; id < 3; id++)
        add_body(world, id, body_at(abut_sphere(1), 1.5 * id, 0, 0));
    cr_assert_eq(detect(world)->began_count, 2);
    return world;
}

Test(events, a_removal_ends_a_contact_even_if_the_id_is_used_again) {
    abut_world *world = chain_of_three();
    CHECK_OK(abut_world_remove(world, 1, NULL));
    add_body(world, 0, body_at(abut_sphere(1), 0, 0, 0));
    const abut_contacts *found = detect(world);
    cr_assert(found->began_count == 1 && found->ended_count == 1 && found->ended[0].b == 1);
    cr_assert(found->previous[0] == ABUT_NO_CONTACT && found->previous[1] == 1);
    CHECK_OK(abut_world_remove(world, 3, NULL));
    found = detect(world);
    cr_assert(found->count == 0 && found->ended_count == 2 && found->ended[1].index == 1);
    cr_assert_eq(detect(world)->ended_count, 0);
    abut_world_destroy(world);
}

Test(events, only_a_detect_advances_the_history) {
    abut_world *world = chain_of_three();
    const abut_contacts *found = detect(world);
    move_body(world, 0, -9, 0, 0);
    CHECK_OK(abut_world_correct(world, NULL, NULL));
    cr_assert(found->count == 2 && found->items[1].distance == -0.5);
    move_body(world, 0, 0, 0, 0);
    found = detect(world);
    cr_assert(found->count == 2 && found->began_count == 0 && found->ended_count == 0);
    abut_world_destroy(world);
}

Test(events, history_carries_across_a_restart) {
    abut_world *world = chain_of_three();
    CHECK_OK(abut_world_remove(world, 1, NULL));
    add_body(world, 0, body_at(abut_sphere(1), 0, 0, 0));
    abut_history_record records[2];
    size_t count;
    CHECK_OK(abut_world_save_history(world, 2, records, &count));
    cr_assert(count == 2 && records[0].removed && !records[1].removed);

    Snapshot saved = take_snapshot(world);
    abut_world *again = world_from(saved.def);
    CHECK_FAILS(abut_world_restore_history(again, 2, records), ABUT_INVALID_ARGUMENT, "row 1");
    CHECK_OK(abut_world_add(again, saved.count, saved.ids, saved.bodies));
    const abut_history_record backwards[] = {records[1], records[0]};
    CHECK_FAILS(abut_world_restore_history(again, 2, backwards), ABUT_INVALID_ARGUMENT, "order");
    CHECK_OK(abut_world_restore_history(again, 2, records));
    const abut_contacts *found = detect(again);
    cr_assert(found->previous[0] == ABUT_NO_CONTACT && found->previous[1] == 1);
    cr_assert(found->began_count == 1 && found->ended_count == 1);

    CHECK_OK(abut_world_restore_history(again, 0, NULL));
    cr_assert_eq(detect(again)->began_count, 2);
    free_snapshot(&saved);
    abut_world_destroy(again);
    abut_world_destroy(world);
}

static int by_pair(const void *left, const void *right) {
    const abut_contact *a = left, *b = right;
    return a->a != b->a ? (a->a > b->a) - (a->a < b->a) : (a->b > b->b) - (a->b < b->b);
}

static void check_events(const abut_contacts *found, const abut_contact *last, size_t last_count,
                         const bool *reborn) {
    size_t began = 0, ended = 0;
    for (size_t i = 0; i < found->count; i++) {
        const abut_contact *item = &found->items[i];
        const abut_contact *old = bsearch(item, last, last_count, sizeof *item, by_pair);
        if (old && !reborn[item->a] && !reborn[item->b]) {
            CHECK(found->previous[i] == old - last, "the previous index is wrong");
            continue;
        }
        const abut_event event = {item->a, item->b, {0, 0}, (uint32_t)i};
        CHECK(found->previous[i] == ABUT_NO_CONTACT && began < found->began_count &&
                  same_bytes(&found->began[began++], &event, sizeof event),
              "a begin is missing");
    }
    for (size_t i = 0; i < last_count; i++) {
        const bool still = bsearch(&last[i], found->items, found->count, sizeof *last, by_pair);
        if (still && !reborn[last[i].a] && !reborn[last[i].b]) continue;
        const abut_event event = {last[i].a, last[i].b, {0, 0}, (uint32_t)i};
        CHECK(ended < found->ended_count &&
                  same_bytes(&found->ended[ended++], &event, sizeof event),
              "an end is missing");
    }
    CHECK(began == found->began_count && ended == found->ended_count, "there are extra events");
}

Test(events, are_the_difference_of_two_large_lists) {
    enum { COUNT = 9000, MOST = 20 * COUNT };
    abut_world_def def = reporting_def(2);
    def.threads = 2;
    abut_world *world = world_from(def);
    Random random = {8};
    for (uint32_t id = 0; id < COUNT; id++) add_body(world, id, random_body(&random, 2, 36));
    abut_contact *last = calloc(MOST, sizeof *last);
    size_t last_count = 0;
    for (int frame = 0; frame < 5; frame++) {
        bool reborn[COUNT] = {0};
        for (int edit = 0; edit < 500; edit++) {
            const uint32_t id = random_below(&random, COUNT);
            const abut_body_def body = body_of(world, id);
            if (edit % 2) {
                move_body(world, id, body.pose.position[0] + 0.4, body.pose.position[1], 0);
            } else if (frame % 2) {
                CHECK_OK(abut_world_remove(world, 1, &id));
                add_body(world, id, body);
                reborn[id] = true;
            }
        }
        const abut_contacts *found = detect(world);
        cr_assert(found->count > 16384 && found->count <= MOST);
        check_events(found, last, last_count, reborn);
        memcpy(last, found->items, (last_count = found->count) * sizeof *last);
    }
    free(last);
    abut_world_destroy(world);
}
