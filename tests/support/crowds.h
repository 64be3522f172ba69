/* Seeded scenes of overlapping bodies, for the tests and benchmarks of settling and dragging. */
#pragma once

#include "support/random.h"

#include <abut/abut.h>

#include <math.h>
#include <stdlib.h>

#define FULL_TURN 6.283185307179586

typedef struct Crowd {
    abut_world_def world;
    size_t count, capacity;
    abut_body_def *bodies; /* each holds a reference to any geometry */
    Random random;
} Crowd;

static inline Crowd crowd_begin(int dimensions, uint64_t seed) {
    Crowd crowd = {abut_world_defaults(), .random = {seed}};
    crowd.world.dimensions = dimensions;
    return crowd;
}

static inline void crowd_free(Crowd *crowd) {
    for (size_t i = 0; i < crowd->count; i++)
        abut_geometry_release(crowd->bodies[i].shape.geometry);
    free(crowd->bodies);
}

/* The result lasts until the next body is added. */
static inline abut_body_def *crowd_add(Crowd *crowd, abut_shape shape, double x, double y,
                                       double z) {
    if (crowd->count == crowd->capacity) {
        crowd->capacity = 2 * crowd->capacity + 16;
        abut_body_def *grown = realloc(crowd->bodies, crowd->capacity * sizeof *grown);
        if (!grown) abort();
        crowd->bodies = grown;
    }
    abut_body_def *body = &crowd->bodies[crowd->count++];
    *body = abut_body_defaults();
    body->shape = shape;
    body->pose = abut_pose_at(x, y, z);
    return body;
}

static inline abut_body_def *crowd_card(Crowd *crowd, double x, double y, double width,
                                        double height) {
    return crowd_add(crowd, abut_box(width, height, 0), x, y, 0);
}

/* From 0 to `side` on each axis. */
static inline void crowd_wall(Crowd *crowd, double side) {
    for (int k = 0; k < crowd->world.dimensions; k++)
        crowd->world.walls.min[k] = 0, crowd->world.walls.max[k] = side;
}

static inline abut_status crowd_world(const Crowd *crowd, abut_world **world) {
    const abut_status status = abut_world_create(&crowd->world, world);
    return status == ABUT_OK ? abut_world_add(*world, crowd->count, NULL, crowd->bodies) : status;
}

static inline double crowd_normal(Crowd *crowd) {
    const double radius = sqrt(-2 * log(1 - random_unit(&crowd->random)));
    return radius * cos(FULL_TURN * random_unit(&crowd->random));
}

/* Sides are log-normal about 20. */
static inline abut_body_def *crowd_mixed_card(Crowd *crowd, double x, double y) {
    const double width = 20 * exp(0.45 * crowd_normal(crowd));
    return crowd_card(crowd, x, y, width, 20 * exp(0.45 * crowd_normal(crowd)));
}

/* Uniform from 0 to `side` on each axis. */
static inline abut_body_def *crowd_scatter(Crowd *crowd, abut_body_def *body, double side) {
    for (int k = 0; k < crowd->world.dimensions; k++)
        body->pose.position[k] = random_between(&crowd->random, 0, side);
    return body;
}

static inline abut_body_def *crowd_turn(Crowd *crowd, abut_body_def *body) {
    double *q = body->pose.rotation, square = 0;
    for (int k = 0; k < 4; k++) q[k] = crowd_normal(crowd), square += q[k] * q[k];
    for (int k = 0; k < 4; k++) q[k] /= sqrt(square);
    body->pose.angle = random_between(&crowd->random, 0, FULL_TURN);
    return body;
}

/* Cards in Gaussian clumps, with about one overlap a card. The clumps lie at random, so that some
   run into each other, and take their cards in turn. */
static inline Crowd clumped_cards(size_t count, size_t clump_size, uint64_t seed) {
    Crowd crowd = crowd_begin(2, seed);
    const size_t clumps = (count + clump_size - 1) / clump_size;
    const double sigma = 130 * sqrt((double)clump_size / 200);
    const double side = 16 * sigma * sqrt((double)clumps);
    for (size_t i = 0; i < count; i++) {
        Random centre = {seed * 1000003 + i % clumps};
        const double x = random_between(&centre, 0, side) + sigma * crowd_normal(&crowd);
        crowd_mixed_card(&crowd, x,
                         random_between(&centre, 0, side) + sigma * crowd_normal(&crowd));
    }
    return crowd;
}

static inline Crowd pasted_cards(size_t count, uint64_t seed) {
    Crowd crowd = crowd_begin(2, seed);
    for (size_t i = 0; i < count; i++) crowd_mixed_card(&crowd, 500, 300);
    return crowd;
}

/* Cards that fill a share of their walls. One in twenty is anchored, on a lattice. */
static inline Crowd walled_cards(size_t count, double fill, uint64_t seed) {
    Crowd crowd = crowd_begin(2, seed);
    double area = 0;
    for (size_t i = 0; i < count; i++) {
        const double *size = crowd_mixed_card(&crowd, 0, 0)->shape.size;
        area += size[0] * size[1];
    }
    const double side = sqrt(area / fill);
    const size_t row = (size_t)sqrt((double)count / 20);
    crowd_wall(&crowd, side);
    for (size_t i = 0; i < count; i++) {
        abut_body_def *body = crowd_scatter(&crowd, &crowd.bodies[i], side);
        const size_t cell[2] = {i % row, i / row};
        body->anchored = i < row * row;
        for (int k = 0; k < 2 && body->anchored; k++)
            body->pose.position[k] = side * ((double)cell[k] + 0.5) / (double)row;
    }
    return crowd;
}

/* Equal spheres that fill a share of a walled cube. */
static inline Crowd sphere_bed(size_t count, double fill, uint64_t seed) {
    Crowd crowd = crowd_begin(3, seed);
    const double side = cbrt((double)count * FULL_TURN / 12 / fill);
    crowd_wall(&crowd, side);
    for (size_t i = 0; i < count; i++)
        crowd_scatter(&crowd, crowd_add(&crowd, abut_sphere(0.5), 0, 0, 0), side);
    return crowd;
}

/* Turned boxes and octahedra, each of volume 1, that fill a share of a walled cube. */
static inline Crowd rubble(size_t count, double fill, uint64_t seed) {
    Crowd crowd = crowd_begin(3, seed);
    const double side = cbrt((double)count / fill);
    crowd_wall(&crowd, side);
    for (size_t i = 0; i < count; i++) {
        const double x = random_between(&crowd.random, 0.7, 1.4);
        const double y = random_between(&crowd.random, 0.7, 1.4), z = 1 / (x * y);
        abut_shape shape = abut_box(x, y, z);
        if (i % 2) {
            const double tips[6][3] = {{x, 0, 0},  {-x, 0, 0},       {0, y, 0},
                                       {0, -y, 0}, {0, 0, 0.75 * z}, {0, 0, -0.75 * z}};
            abut_geometry *hull;
            if (abut_hull_create(3, 6, abut_f64(tips[0], 0), NULL, &hull) != ABUT_OK) abort();
            shape = abut_shape_of(hull);
        }
        crowd_turn(&crowd, crowd_scatter(&crowd, crowd_add(&crowd, shape, 0, 0, 0), side));
    }
    return crowd;
}

/* Cards of 40 by 30 in rows, 50 apart, that do not overlap. */
static inline Crowd card_board(size_t count) {
    Crowd crowd = crowd_begin(2, 1);
    const size_t row = (size_t)ceil(sqrt((double)count));
    for (size_t i = 0; i < count; i++) {
        const size_t cell[2] = {i % row, i / row};
        crowd_card(&crowd, 50 * (double)cell[0], 50 * (double)cell[1], 40, 30);
    }
    return crowd;
}
