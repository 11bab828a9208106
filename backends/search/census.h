/* SPDX-License-Identifier: Apache-2.0 */
/* Counts distinct keys in bounded memory: exactly up to a limit, and beyond it by keeping only the keys
 * whose first bits are zero. The result does not depend on the order in which keys arrive. */
#pragma once

#include "backends/search/table.h"

enum {
    HS_CENSUS_KEYS_MAX = 32767 /* a sample of half as many is within 2% nineteen times in twenty */
};

/* All zeroes is an empty census. */
typedef struct hs_census {
    hs_table keys;
    unsigned zero_bits; /* one key in two to this power is kept */
} hs_census;

void hs_census_clear(hs_census *census);
void hs_census_done(hs_census *census);
void hs_census_add(hs_census *census, uint64_t key);

/* Appends the census to the array *bytes. */
void hs_census_write(const hs_census *census, uint8_t **bytes);
/* Adds what hs_census_write wrote. The bytes are untrusted. */
void hs_census_merge(hs_census *census, const uint8_t *bytes, size_t size);

static inline uint64_t hs_census_count(const hs_census *census) {
    return (uint64_t)census->keys.count << census->zero_bits;
}

static inline bool hs_census_is_exact(const hs_census *census) {
    return census->zero_bits == 0;
}
