/* SPDX-License-Identifier: Apache-2.0 */
/* Snapshots of a machine, in memory that is set aside once. */
#pragma once

#include "backends/sim/machine.h"

typedef struct hs_snapshot {
    hs_route route;
    uint64_t key;
    _Alignas(max_align_t) char state[];
} hs_snapshot;

typedef struct hs_pool {
    hs_machine *machine;
    char *snapshots;
    size_t stride;
    uint32_t count;
    uint32_t capacity;
} hs_pool;

/* A pool lasts as long as the process. */
void hs_pool_init(hs_pool *pool, hs_machine *machine);
void hs_pool_clear(hs_pool *pool);

/* Saves the machine's state over a snapshot, or as a new one if slot is count, which is below capacity. */
void hs_pool_save(hs_pool *pool, uint32_t slot, uint64_t key);

static inline hs_snapshot *hs_pool_at(const hs_pool *pool, uint32_t slot) {
    return (hs_snapshot *)(pool->snapshots + slot * pool->stride);
}

static inline void hs_pool_restore(hs_pool *pool, uint32_t slot) {
    const hs_snapshot *snapshot = hs_pool_at(pool, slot);
    hs_machine_restore(pool->machine, snapshot->state, snapshot->route);
}
