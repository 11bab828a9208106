/* SPDX-License-Identifier: Apache-2.0 */
/* A map from hashes to words. It is not stb_ds, whose lookup costs more than a whole step of a model. */
#pragma once

#include "protocol/base/macro.h"
#include "protocol/base/rng.h"

typedef struct hs_table_entry {
    uint64_t key; /* 0 when empty */
    uint64_t value;
} hs_table_entry;

/* All zeroes is an empty table. */
typedef struct hs_table {
    hs_table_entry *entries;
    size_t size; /* a power of two, and at least twice count */
    size_t count;
} hs_table;

/* Spreads a number, however regular, into a key. */
static inline uint64_t hs_table_key(uint64_t number) {
    return hs_mix(number + UINT64_C(0x9e3779b97f4a7c15)) ?: 1;
}

void hs_table_clear(hs_table *table);
void hs_table_done(hs_table *table);
void hs_table_grow(hs_table *table);

/* The key's entry, or the empty one where it would go. The table must have had a put. */
static inline hs_table_entry *hs_table_find(const hs_table *table, uint64_t key) {
    size_t at = key & (table->size - 1);
    while (table->entries[at].key != key && table->entries[at].key != 0)
        at = (at + 1) & (table->size - 1);
    return &table->entries[at];
}

/* Finds the key's entry, or adds it with a value of 0. The pointer lasts until the next put. */
static inline hs_table_entry *hs_table_put(hs_table *table, uint64_t key, bool *ret_is_new) {
    if (table->count * 2 >= table->size)
        hs_table_grow(table);
    hs_table_entry *entry = hs_table_find(table, key);
    *ret_is_new = entry->key == 0;
    if (*ret_is_new) {
        entry->key = key;
        table->count++;
    }
    return entry;
}
