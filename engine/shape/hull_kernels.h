/* Scans of a hull's columns. */
#pragma once

#include "shape/hull.h"
#include "simd/isa.h"

/* Columns are padded to a multiple of the widest vector. */
static inline uint32_t column_length(uint32_t point_count) {
    return (point_count + 7) & ~7u;
}

DECLARE_KERNELS(HullKernels, abut_hull_kernels);
