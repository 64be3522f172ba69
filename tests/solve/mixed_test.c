/* Every feature at once, in seeded mixtures. */
#include "solve/settled.h"

static bool chance(Crowd *crowd, double share) {
    return random_unit(&crowd->random) < share;
}

/* Sizes and positions are often whole, so that bodies coincide, align and touch. */
static double draw(Crowd *crowd, double low, double high, bool whole) {
    const double x = random_between(&crowd->random, low, high);
    return whole ? floor(x) : x;
}

static void add_any_body(Crowd *crowd, double side, bool whole, bool plain) {
    const double x = draw(crowd, 1, 5, whole), y = draw(crowd, 1, 5, whole);
    const double z = draw(crowd, 0, 4, whole);
    const abut_shape shapes[] = {abut_box(x, y, z), abut_sphere(x / 2), abut_capsule(x / 4, y),
                                 abut_ellipsoid(x / 2, y / 2, 1)};
    abut_body_def *body =
        crowd_add(crowd, shapes[plain ? 0 : random_below(&crowd->random, 4)], 0, 0, 0);
    for (int k = 0; k < crowd->world.dimensions; k++)
        body->pose.position[k] = draw(crowd, 0, side, whole);
    if (!plain && chance(crowd, 0.3)) crowd_turn(crowd, body);
    body->anchored = chance(crowd, 0.08);
    body->sensor = chance(crowd, 0.03), body->enabled = !chance(crowd, 0.03);
    if (chance(crowd, 0.1)) body->priority = (int32_t)random_below(&crowd->random, 5) - 2;
    if (chance(crowd, 0.2)) body->mass = pow(10, draw(crowd, -6, 6, false));
    if (chance(crowd, 0.1)) body->actor = 1 + random_below(&crowd->random, 2);
}

/* There is always room, since the first axis is open, walled or periodic but the second is open. */
static Crowd any_crowd(uint64_t seed, abut_settle_def *def) {
    Crowd crowd = crowd_begin(2 + (int)(seed % 2), seed);
    const bool whole = chance(&crowd, 0.5), plain = chance(&crowd, 0.6);
    const double side = draw(&crowd, 1, 40, true);
    for (size_t count = 1 + random_below(&crowd.random, plain ? 80 : 25); count > 0; count--)
        add_any_body(&crowd, side, whole, plain);
    if (chance(&crowd, 0.3))
        crowd.world.walls.min[0] = 0, crowd.world.walls.max[0] = 20;
    else if (chance(&crowd, 0.3))
        crowd.world.period[0] = 24;
    *def = with_slop(chance(&crowd, 0.7) ? 0 : 0.125);
    if (chance(&crowd, 0.3)) def->gap = 0.5;
    if (chance(&crowd, 0.2)) def->snap = chance(&crowd, 0.5) ? 1 : 0.1;
    if (chance(&crowd, 0.5)) def->snap_point = ABUT_SNAP_CORNER;
    if (chance(&crowd, 0.1)) def->max_passes = 5;
    return crowd;
}

Test(mixed, any_scene_with_room_ends_clean_and_then_stays) {
    for (uint64_t seed = 0; seed < 400; seed++) {
        abut_settle_def def;
        const Crowd crowd = any_crowd(seed, &def);
        Stage stage = settled(crowd, def);
        for (size_t id = 0; id < crowd.count; id++)
            CHECK(is_unmoved(&stage, id) || (crowd.bodies[id].enabled && !crowd.bodies[id].sensor),
                  "seed %d moved body %zu", (int)seed, id);
        stage_settle(&stage, def);
        CHECK(stage.report->moves->count == 0, "seed %d moved again", (int)seed);
        stage_free(&stage);
    }
}

/* The oracle is brute force: no card is moved that was clear, and whose place is still free. */
Test(mixed, a_card_that_was_clear_moves_only_if_its_place_is_taken) {
    for (uint64_t seed = 0; seed < 10; seed++) {
        Crowd crowd = clumped_cards(300, 150, seed);
        for (int i = 0; i < 40; i++)
            crowd_mixed_card(&crowd, crowd.bodies[0].pose.position[0],
                             crowd.bodies[0].pose.position[1]);
        Stage stage = settled(crowd, with_slop(0));
        for (size_t a = 0; a < crowd.count; a++) {
            bool excused = is_unmoved(&stage, a);
            for (size_t b = 0; b < crowd.count && !excused; b++)
                excused = a != b && (card_depth(&crowd.bodies[a], &crowd.bodies[b]) > 0 ||
                                     card_depth(&crowd.bodies[a], &stage.now[b]) > 0);
            CHECK(excused, "seed %d moved card %zu for nothing", (int)seed, a);
        }
        stage_free(&stage);
    }
}
