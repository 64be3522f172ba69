/* Seeded numbers for tests and benchmarks: SplitMix64. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Random {
    uint64_t state;
} Random;

static inline uint64_t random_bits(Random *random) {
    uint64_t z = random->state += 0x9e3779b97f4a7c15u;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9u;
    z = (z ^ z >> 27) * 0x94d049bb133111ebu;
    return z ^ z >> 31;
}

/* In [0, 1). */
static inline double random_unit(Random *random) {
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

static inline double random_between(Random *random, double low, double high) {
    return low + (high - low) * random_unit(random);
}

static inline uint32_t random_below(Random *random, size_t count) {
    return count ? (uint32_t)(random_bits(random) % count) : 0;
}

static inline void random_shuffle(Random *random, uint32_t *items, size_t count) {
    for (size_t i = count; i > 1; i--) {
        const uint32_t other = random_below(random, i), item = items[i - 1];
        items[i - 1] = items[other];
        items[other] = item;
    }
}
