/* SPDX-License-Identifier: Apache-2.0 */
/* splitmix64, the one seeded generator. Stored seeds depend on it, so its output never changes. */
#pragma once

#include <stdint.h>

typedef struct hs_rng {
    uint64_t state; /* starts as the seed */
} hs_rng;

/* A bijection that spreads every bit of x over the result. */
static inline uint64_t hs_mix(uint64_t x) {
    x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
    return x ^ (x >> 31);
}

static inline uint64_t hs_rng_next(hs_rng *rng) {
    rng->state += UINT64_C(0x9e3779b97f4a7c15);
    return hs_mix(rng->state);
}

/* Uniform in 0..n-1, by multiplication because a division would be the dearest part of a sim step. */
static inline uint64_t hs_rng_below(hs_rng *rng, uint64_t n) {
    return (uint64_t)(((unsigned __int128)hs_rng_next(rng) * n) >> 64);
}

/* Folds one more word into a running hash; order matters. */
static inline uint64_t hs_fold(uint64_t hash, uint64_t word) {
    return hs_mix(hash + UINT64_C(0x9e3779b97f4a7c15) + word * UINT64_C(0xd6e8feb86659fd93));
}
