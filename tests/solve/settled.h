/* Settling a crowd, and judging the result without the solver's help. */
#pragma once

#include "support/check.h"
#include "support/crowds.h"

/* A crowd's world, and its bodies as they are now. */
typedef struct Stage {
    Crowd crowd;
    abut_world *world;
    abut_body_def *now;
    const abut_settle_report *report;
} Stage;

static inline void stage_read(Stage *stage) {
    stage->now[0] = abut_body_defaults();
    CHECK_OK(abut_world_get_bodies(stage->world, stage->crowd.count, NULL, stage->now));
}

/* Takes the crowd over. */
static inline Stage stage_of(Crowd crowd) {
    if (crowd.world.threads == 0) crowd.world.threads = 1;
    Stage stage = {crowd, .now = calloc(crowd.count + 1, sizeof *stage.now)};
    CHECK_OK(crowd_world(&crowd, &stage.world));
    stage_read(&stage);
    return stage;
}

static inline void stage_free(Stage *stage) {
    abut_world_destroy(stage->world);
    crowd_free(&stage->crowd);
    free(stage->now);
}

static inline abut_settle_def with_slop(double slop) {
    abut_settle_def def = abut_settle_defaults();
    def.slop = slop;
    return def;
}

static inline void stage_settle(Stage *stage, abut_settle_def def) {
    CHECK_OK(abut_world_settle(stage->world, &def, &stage->report));
    stage_read(stage);
}

static inline const double *at(const Stage *stage, size_t id) {
    return stage->now[id].pose.position;
}

static inline bool same_position(const double *a, const double *b) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

static inline bool is_unmoved(const Stage *stage, size_t id) {
    return same_position(at(stage, id), stage->crowd.bodies[id].pose.position);
}

/* As a host would compare two cards: by their centres, and by their edges. */
static inline double card_depth(const abut_body_def *a, const abut_body_def *b) {
    double by_centres = INFINITY, by_edges = INFINITY;
    for (int k = 0; k < 2; k++) {
        const double x = a->pose.position[k], width = a->shape.size[k];
        const double y = b->pose.position[k], other = b->shape.size[k];
        by_centres = fmin(by_centres, (width + other) / 2 - fabs(x - y));
        by_edges =
            fmin(by_edges, fmin(x + width / 2 - (y - other / 2), y + other / 2 - (x - width / 2)));
    }
    return fmax(by_centres, by_edges);
}

static inline bool is_card(const Stage *stage, const abut_body_def *body) {
    return stage->crowd.world.dimensions == 2 && body->shape.type == ABUT_SHAPE_BOX &&
           body->pose.angle == 0;
}

static inline void check_in_walls(const Stage *stage) {
    const abut_walls *walls = &stage->crowd.world.walls;
    for (uint32_t id = 0; id < stage->crowd.count; id++) {
        if (stage->now[id].anchored || stage->now[id].sensor || !stage->now[id].enabled) continue;
        double min[3], max[3];
        CHECK_OK(abut_world_get_bounds(stage->world, 1, &id, abut_out_f64(min, 0),
                                       abut_out_f64(max, 0)));
        for (int k = 0; k < stage->crowd.world.dimensions; k++) {
            double rounding = 1e-13 * (fabs(max[k]) + fabs(min[k]));
            if (is_card(stage, &stage->now[id])) {
                const double half = stage->now[id].shape.size[k] / 2;
                min[k] = at(stage, id)[k] - half, max[k] = at(stage, id)[k] + half, rounding = 0;
            }
            CHECK(min[k] >= walls->min[k] - rounding && max[k] <= walls->max[k] + rounding,
                  "body %u is from %.17g to %.17g, past a wall", id, min[k], max[k]);
        }
    }
}

/* No two bodies are nearer than `least`, which is negative for a slop. */
static inline void check_apart(Stage *stage, double least) {
    abut_world_def def = stage->crowd.world;
    def.margin = fmax(least, 0);
    CHECK_OK(abut_world_set_def(stage->world, &def));
    const abut_contacts *contacts;
    CHECK_OK(abut_world_detect(stage->world, &contacts));
    for (size_t i = 0; i < contacts->count; i++) {
        const abut_contact *contact = &contacts->items[i];
        const abut_body_def *a = &stage->now[contact->a], *b = &stage->now[contact->b];
        if (a->sensor || b->sensor) continue;
        CHECK(contact->distance >= least, "%u and %u are %.17g apart", contact->a, contact->b,
              contact->distance);
        if (is_card(stage, a) && is_card(stage, b))
            CHECK(card_depth(a, b) <= -least, "cards %u and %u overlap by %.17g", contact->a,
                  contact->b, card_depth(a, b));
    }
    check_in_walls(stage);
}

/* Settles, and checks all that a success promises. */
static inline Stage settled(Crowd crowd, abut_settle_def def) {
    Stage stage = stage_of(crowd);
    stage_settle(&stage, def);
    CHECK(stage.report->overlapping_count == 0, "%zu bodies overlap, up to %g deep",
          stage.report->overlapping_count, stage.report->depth);
    CHECK(stage.report->depth <= stage.report->slop, "%g is left", stage.report->depth);
    check_apart(&stage, def.gap - stage.report->slop);
    for (size_t id = 0; id < crowd.count; id++)
        CHECK(!crowd.bodies[id].anchored || is_unmoved(&stage, id), "anchor %zu moved", id);
    return stage;
}

static inline void check_settles(Crowd crowd, double slop) {
    Stage stage = settled(crowd, with_slop(slop));
    stage_free(&stage);
}
