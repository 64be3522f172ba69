/* Unions of convex shapes. */
#pragma once

#include "shape/parts.h"

typedef struct Compound {
    Parts parts;
    abut_child *children;
    Transform *transforms;
    bool curved; /* some child has curved faces */
} Compound;

/* Null unless the shape is a compound. */
static inline const Compound *compound_of(const abut_shape *shape) {
    return shape->type == ABUT_SHAPE_COMPOUND ? (const Compound *)shape->geometry : NULL;
}
