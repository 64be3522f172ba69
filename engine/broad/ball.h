/* All that a pair of spheres or the choice of an image needs of a body, in half a cache line. */
#pragma once

#include "base/maths.h"

typedef struct Ball {
    Vec3 centre;   /* of its bounds, where the host has it; NaN for a plane */
    double radius; /* negative unless it is a sphere */
} Ball;

static inline bool is_sphere(const Ball *ball) {
    return ball->radius >= 0;
}
