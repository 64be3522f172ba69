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

/* Writes the words that a mask of four bits picks, and gives their number. It may write all four
   places. */
static inline unsigned compress_four(uint32_t *to, const uint32_t *words, unsigned mask) {
    _mm_storeu_si128(
        (void *)to, _mm_maskz_compress_epi32((__mmask8)mask, _mm_loadu_si128((const void *)words)));
    return (unsigned)__builtin_popcount(mask);
}

/* Writes a[i] and b[j] for each bit, and gives their number. It may write all sixteen places. */
static inline unsigned cross_compress(uint32_t *to_a, uint32_t *to_b, const uint32_t *a,
                                      const uint32_t *b, unsigned mask) {
    _mm512_storeu_si512(to_a, _mm512_maskz_compress_epi32((__mmask16)mask, cross_rows(a)));
    _mm512_storeu_si512(to_b, _mm512_maskz_compress_epi32((__mmask16)mask, cross_columns(b)));
    return (unsigned)__builtin_popcount(mask);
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
    for (int i = 0; i < CROSS_PARTS; i++)
        cross.parts[i] = part_less_equal(WIDE(setzero_ps)(), WIDE(setzero_ps)());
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

static inline unsigned compress_four(uint32_t *to, const uint32_t *words, unsigned mask) {
    /* By mask: the lanes that it picks, and a hexadecimal digit for how many they are. */
    static const uint32_t lanes[16][4] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    const uint64_t counts = 0x4332322132212110;
#if VECTOR_BITS == 256
    const simde__m128i order = simde_mm_loadu_si128(lanes[mask]);
    f4_store((void *)to, simde_mm_permutevar_ps(f4_load((const void *)words), order));
#else
    for (int i = 0; i < 4; i++) to[i] = words[lanes[mask][i]];
#endif
    return (unsigned)(counts >> 4 * mask & 15);
}

static inline unsigned cross_compress(uint32_t *to_a, uint32_t *to_b, const uint32_t *a,
                                      const uint32_t *b, unsigned mask) {
    unsigned count = 0;
    for (int i = 0; i < 4; i++) {
        simde_mm_storeu_si128(to_a + count, simde_mm_set1_epi32((int32_t)a[i]));
        count += compress_four(to_b + count, b, mask >> 4 * i & 15);
    }
    return count;
}

#endif
