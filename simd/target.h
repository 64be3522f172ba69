/* How wide this translation unit's vectors are, and the intrinsics for that width. */
#pragma once

#include "simd/isa.h"

#include <stdbool.h>
#include <stdint.h>

#define SIMDE_DISABLE_OPENMP

#if defined(__AVX512VL__) && defined(__AVX512DQ__) && !defined(SIMDE_NO_NATIVE)
/* SIMDe 0.7 lacks masked compares and gathers at this width. Only x86 gets here, where its types
   are the compiler's own, so the two mix freely. */
#include <immintrin.h>
#include <simde/x86/avx2.h>
#define VECTOR_BITS 512
#define WIDE(operation) _mm512_##operation
#define WIDE_BITWISE(operation) _mm512_##operation##_si512
#elif defined(__AVX2__) && !defined(SIMDE_NO_NATIVE)
#include <simde/x86/avx2.h>
#define VECTOR_BITS 256
#define WIDE(operation) simde_mm256_##operation
#define WIDE_BITWISE(operation) simde_mm256_##operation##_si256
#else
#include <simde/x86/sse2.h>
#define VECTOR_BITS 128
#define WIDE(operation) simde_mm_##operation
#define WIDE_BITWISE(operation) simde_mm_##operation##_si128
#endif
