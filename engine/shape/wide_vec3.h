/* A Vec3 in each lane, with the bits that base/maths.h gives. */
#pragma once

#include "base/maths.h"
#include "simd/doubles.h"

typedef struct WideVec3 {
    Doubles at[3];
} WideVec3;

static inline WideVec3 wide_splat(Vec3 v) {
    return (WideVec3){{wd_splat(v.x), wd_splat(v.y), wd_splat(v.z)}};
}

static inline WideVec3 wide_add(WideVec3 a, WideVec3 b) {
    return (WideVec3){
        {wd_add(a.at[0], b.at[0]), wd_add(a.at[1], b.at[1]), wd_add(a.at[2], b.at[2])}};
}

static inline WideVec3 wide_sub(WideVec3 a, WideVec3 b) {
    return (WideVec3){
        {wd_sub(a.at[0], b.at[0]), wd_sub(a.at[1], b.at[1]), wd_sub(a.at[2], b.at[2])}};
}

static inline WideVec3 wide_scale(WideVec3 v, Doubles factor) {
    return (WideVec3){{wd_mul(v.at[0], factor), wd_mul(v.at[1], factor), wd_mul(v.at[2], factor)}};
}

static inline Doubles wide_dot(WideVec3 a, WideVec3 b) {
    return wd_add(wd_add(wd_mul(a.at[0], b.at[0]), wd_mul(a.at[1], b.at[1])),
                  wd_mul(a.at[2], b.at[2]));
}

static inline WideVec3 wide_cross(WideVec3 a, WideVec3 b) {
    return (WideVec3){{wd_sub(wd_mul(a.at[1], b.at[2]), wd_mul(a.at[2], b.at[1])),
                       wd_sub(wd_mul(a.at[2], b.at[0]), wd_mul(a.at[0], b.at[2])),
                       wd_sub(wd_mul(a.at[0], b.at[1]), wd_mul(a.at[1], b.at[0]))}};
}

/* As WD_GATHER, for an expression that gives a Vec3. */
#define WIDE_GATHER(result, expression)                                                            \
    do {                                                                                           \
        WD_GATHER((result).at[0], (expression).x);                                                 \
        WD_GATHER((result).at[1], (expression).y);                                                 \
        WD_GATHER((result).at[2], (expression).z);                                                 \
    } while (0)
