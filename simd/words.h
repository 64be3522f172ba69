/* As many 32-bit integers as this translation unit's vectors hold. */
#pragma once

#include "simd/target.h"

#if VECTOR_BITS == 512
typedef __m512i Words;
#elif VECTOR_BITS == 256
typedef simde__m256i Words;
#else
typedef simde__m128i Words;
#endif

enum { WORD_LANES = VECTOR_BITS / 32 };

/* Floats, cut towards zero. They must be in range. */
static inline Words words_from_floats(const float *from) {
    return WIDE(cvttps_epi32)(WIDE(loadu_ps)(from));
}

static inline void words_store(uint32_t *to, Words v) {
    WIDE_BITWISE(storeu)((void *)to, v);
}

static inline Words words_zero(void) {
    return WIDE_BITWISE(setzero)();
}

static inline Words words_xor(Words a, Words b) {
    return WIDE_BITWISE(xor)(a, b);
}

/* The bits of v that the mask lacks. */
static inline Words words_unless(Words mask, Words v) {
    return WIDE_BITWISE(andnot)(mask, v);
}

/* Every bit set in the lanes whose top bit is. */
static inline Words words_top_mask(Words v) {
    return WIDE(srai_epi32)(v, 31);
}

/* Macros, since the count must be a constant. */
#define WORDS_LEFT(v, count) WIDE(slli_epi32)(v, count)
#define WORDS_RIGHT(v, count) WIDE(srli_epi32)(v, count)
