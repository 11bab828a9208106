/* SPDX-License-Identifier: Apache-2.0 */
/* Sizes the pool, and saves and releases its snapshots. */
#include "backends/sim/pool.h"

#include <stdalign.h>

#include "protocol/base/alloc.h"

enum {
    POOL_BYTES = 32 << 20,
    SNAPSHOTS_MIN = 4,
    SNAPSHOTS_MAX = 1 << 18,
    OWNING_SNAPSHOTS_MAX = 1 << 13, /* what these own cannot be measured */
};

void hs_pool_init(hs_pool *pool, hs_machine *machine) {
    size_t stride =
        (sizeof(hs_snapshot) + machine->model.state_size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    size_t most = machine->model.clone ? OWNING_SNAPSHOTS_MAX : SNAPSHOTS_MAX;
    size_t capacity = HS_MAX(HS_MIN(POOL_BYTES / stride, most), SNAPSHOTS_MIN);
    *pool = (hs_pool){
        .machine = machine,
        .snapshots = hs_alloc(capacity, stride),
        .stride = stride,
        .capacity = (uint32_t)capacity,
    };
}

/* Should free crash, the trace to report is the snapshot's own. */
static void release(hs_pool *pool, uint32_t slot) {
    hs_trail *trail = pool->machine->trail;
    hs_snapshot *snapshot = hs_pool_at(pool, slot);
    uint64_t position = trail->length;
    trail->length = snapshot->route.position;
    hs_machine_release(pool->machine, snapshot->state);
    trail->length = position;
}

void hs_pool_clear(hs_pool *pool) {
    for (uint32_t slot = 0; pool->machine->model.free && slot < pool->count; slot++)
        release(pool, slot);
    pool->count = 0;
}

void hs_pool_save(hs_pool *pool, uint32_t slot, uint64_t key) {
    if (slot < pool->count)
        release(pool, slot);
    else
        pool->count++;
    hs_snapshot *snapshot = hs_pool_at(pool, slot);
    snapshot->route = hs_machine_route(pool->machine);
    snapshot->key = key;
    hs_machine_copy(pool->machine, snapshot->state, pool->machine->state);
}
