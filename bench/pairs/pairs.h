/* Engines that take a Scene's moving boxes, and list each overlapping pair once, as abut_pair. */
#pragma once

#include "support/finder.h"
#include "support/scenes.h"

#ifdef __cplusplus
extern "C" {
#endif

void add_pair_finder(const char *name, const Finder *finder);

static inline void add_pair(List *pairs, uint32_t a, uint32_t b) {
    abut_pair *pair = (abut_pair *)list_extend(pairs, 1, sizeof *pair);
    pair->a = a, pair->b = b;
}

#ifdef __cplusplus
}
#endif
