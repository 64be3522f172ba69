/* Each of four values against each of four others: sixteen lanes, in one, two or four vectors. Bit
   4 i + j of a mask stands for a[i] and b[j]. */
#pragma once

#include "simd/float4.h"

#if VECTOR_BITS == 512

typedef __mmask16 Cross;

static inline __m512i cross_rows(const void *a) {
    const __m512i spread = _mm512_setr_epi32(0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3);
    return _mm512_permutexvar_epi32(spread, _mm512_castsi128_si512(_mm_loadu_si128(a)));
}

static inline __m512i cross_columns(const void *b) {
    return _mm512_broadcast_i32x4(_mm_loadu_si128(b));
}

static inline Cross cross_all(void) {
    return 0xffff;
}

/* Keeps the lanes in which two intervals overlap or touch. */
static inline Cross cross_overlap(Cross kept, const float *min_a, const float *max_a,
                                  const float *min_b, const float *max_b) {
    kept = _mm512_mask_cmp_ps_mask(kept, _mm512_castsi512_ps(cross_rows(min_a)),
                                   _mm512_castsi512_ps(cross_columns(max_b)), _CMP_LE_OQ);
    return _mm512_mask_cmp_ps_mask(kept, _mm512_castsi512_ps(cross_columns(min_b)),
                                   _mm512_castsi512_ps(cross_rows(max_a)), _CMP_LE_OQ);
}

static inline unsigned cross_bits(Cross cross) {
    return cross;
}

#else

#if VECTOR_BITS == 256

typedef simde__m256 CrossPart;

static inline CrossPart part_rows(const float *a, int part) {
    const int i = 2 * part, j = i + 1;
    return simde_mm256_permutevar_ps(simde_mm256_broadcast_ps((const void *)a),
                                     simde_mm256_setr_epi32(i, i, i, i, j, j, j, j));
}

static inline CrossPart part_columns(const float *b) {
    return simde_mm256_broadcast_ps((const void *)b);
}

static inline CrossPart part_less_equal(CrossPart a, CrossPart b) {
    return simde_mm256_cmp_ps(a, b, SIMDE_CMP_LE_OQ);
}

#else

typedef Float4 CrossPart;

static inline CrossPart part_rows(const float *a, int part) {
    return f4_splat(a[part]);
}

static inline CrossPart part_columns(const float *b) {
    return f4_load(b);
}

static inline CrossPart part_less_equal(CrossPart a, CrossPart b) {
    return f4_less_equal(a, b);
}

#endif

enum { CROSS_PARTS = 512 / VECTOR_BITS };

typedef struct Cross {
    CrossPart parts[CROSS_PARTS];
} Cross;

static inline Cross cross_all(void) {
    Cross cross;
    memset(&cross, 0xff, sizeof cross);
    return cross;
}

static ALWAYS_INLINE Cross cross_overlap(Cross kept, const float *min_a, const float *max_a,
                                         const float *min_b, const float *max_b) {
    for (int i = 0; i < CROSS_PARTS; i++) {
        const CrossPart below = part_less_equal(part_rows(min_a, i), part_columns(max_b));
        const CrossPart above = part_less_equal(part_columns(min_b), part_rows(max_a, i));
        kept.parts[i] = WIDE(and_ps)(kept.parts[i], WIDE(and_ps)(below, above));
    }
    return kept;
}

static inline unsigned cross_bits(Cross cross) {
    unsigned bits = 0;
    for (int i = 0; i < CROSS_PARTS; i++)
        bits |= (unsigned)WIDE(movemask_ps)(cross.parts[i]) << i * (16 / CROSS_PARTS);
    return bits;
}

#endif
