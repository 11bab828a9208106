/* SPDX-License-Identifier: Apache-2.0 */
/* Adaptive sampling. The written form is a byte for zero_bits, and then the keys. */
#include "backends/search/census.h"

#include "protocol/base/containers.h"

enum {
    ZERO_BITS_MAX = 48
};

void hs_census_clear(hs_census *census) {
    hs_table_clear(&census->keys);
    census->zero_bits = 0;
}

void hs_census_done(hs_census *census) {
    hs_table_done(&census->keys);
}

static void thin(hs_census *census, unsigned zero_bits) {
    hs_table old = census->keys;
    *census = (hs_census){.zero_bits = zero_bits};
    for (size_t i = 0; i < old.size; i++)
        hs_census_add(census, old.entries[i].key);
    hs_table_done(&old);
}

void hs_census_add(hs_census *census, uint64_t key) {
    if (key == 0 || key > UINT64_MAX >> census->zero_bits)
        return;
    bool is_new;
    (void)hs_table_put(&census->keys, key, &is_new);
    if (census->keys.count > HS_CENSUS_KEYS_MAX && census->zero_bits < ZERO_BITS_MAX)
        thin(census, census->zero_bits + 1);
}

void hs_census_write(const hs_census *census, uint8_t **bytes) {
    arrput(*bytes, (uint8_t)census->zero_bits);
    for (size_t i = 0; i < census->keys.size; i++)
        if (census->keys.entries[i].key)
            HS_APPEND(*bytes, &census->keys.entries[i].key, sizeof(uint64_t));
}

void hs_census_merge(hs_census *census, const uint8_t *bytes, size_t size) {
    if (size == 0 || bytes[0] > ZERO_BITS_MAX || size / sizeof(uint64_t) > HS_CENSUS_KEYS_MAX)
        return;
    if (bytes[0] > census->zero_bits)
        thin(census, bytes[0]);
    for (size_t at = 1; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t key;
        memcpy(&key, bytes + at, sizeof key);
        hs_census_add(census, key);
    }
}
