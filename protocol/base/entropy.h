/* SPDX-License-Identifier: Apache-2.0 */
/* Numbers that differ from run to run. Anything that must repeat comes from rng.h instead. */
#pragma once

#include <stdint.h>

uint64_t hs_entropy_u64(void);

/* 53 bits, so that the seed survives JavaScript's numbers. */
static inline uint64_t hs_entropy_seed(void) {
    return hs_entropy_u64() >> 11;
}
