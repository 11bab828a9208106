/* SPDX-License-Identifier: Apache-2.0 */
/* Numbers 64-bit keys from 0, in the order in which they are first seen. */
#pragma once

#include "backends/history/memory.h"

#define HS_NONE UINT32_MAX

typedef struct hs_index_slot {
    uint64_t key;
    uint32_t number_plus_1;
} hs_index_slot;

/* Starts as {heap}, and lives as long as what it takes from there. */
typedef struct hs_index {
    hs_heap *heap;
    hs_index_slot *slots;
    uint32_t mask, count;
} hs_index;

/* Keys often count up, so four in a row share a cache line. */
static inline hs_index_slot *hs_index_slot_of(const hs_index *index, uint64_t key) {
    uint64_t hash = (key >> 2) * UINT64_C(0x9e3779b97f4a7c15);
    uint32_t at = (uint32_t)(hash >> __builtin_clzll(index->mask)) ^ (key & 3);
    for (;; at++) {
        hs_index_slot *slot = &index->slots[at & index->mask];
        if (!slot->number_plus_1 || slot->key == key)
            return slot;
    }
}

/* The key's number, or HS_NONE. */
static inline uint32_t hs_index_find(const hs_index *index, uint64_t key) {
    return index->slots ? hs_index_slot_of(index, key)->number_plus_1 - 1 : HS_NONE;
}

/* The key's number, which is the old count if the key is new. */
uint32_t hs_index_add(hs_index *index, uint64_t key);
