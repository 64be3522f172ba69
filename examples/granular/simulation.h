/* Grains poured through a hopper onto a floor that repeats in x and y, by the discrete element
   method (Cundall and Strack, 1979). The host owns the motion and the forces; abut finds the
   contacts and says which carry on. Units are metres, kilograms and seconds. */
#pragma once

#include <abut/abut.h>

/* A grain's id is its index, and the floor and the hopper follow. */
enum { GRAINS = 216, FLOOR = GRAINS, HOPPER };

#define RADIUS 0.03
#define PERIOD 1.3
#define TIME_STEP 4e-4

typedef struct Vector {
    double x, y, z;
} Vector;

typedef struct Grain {
    Vector position, velocity, spin;
    Vector force, torque;
} Grain;

/* What a contact remembers: how far it has slid and rolled since it last slipped. */
typedef struct Springs {
    Vector slid, rolled;
} Springs;

typedef struct Simulation {
    abut_world *world;
    Grain grains[GRAINS];
    const abut_contacts *contacts;
    Springs *springs, *last_springs; /* by contact */
    size_t spring_capacity;
} Simulation;

/* Each gives null, or what went wrong. Stop a simulation even if it failed to start. */
const char *simulation_start(Simulation *simulation);
const char *simulation_step(Simulation *simulation);
void simulation_stop(Simulation *simulation);

double simulation_top_speed(const Simulation *simulation);
