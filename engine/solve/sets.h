/* Disjoint sets of small numbers, each named by its least member. */
#pragma once

#include "base/maths.h"
#include "base/memory.h"

static inline abut_status sets_reset(Indices *sets, const abut_allocator *allocator, size_t count) {
    TRY(RESET(allocator, *sets, count));
    for (size_t i = 0; i < count; i++) sets->items[i] = (uint32_t)i;
    return ABUT_OK;
}

static inline uint32_t set_of(Indices *sets, uint32_t item) {
    uint32_t *parents = sets->items;
    for (; parents[item] != item; item = parents[item]) parents[item] = parents[parents[item]];
    return item;
}

static inline void sets_join(Indices *sets, uint32_t a, uint32_t b) {
    a = set_of(sets, a), b = set_of(sets, b);
    sets->items[MAX(a, b)] = MIN(a, b);
}
