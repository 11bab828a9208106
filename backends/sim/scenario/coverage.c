/* SPDX-License-Identifier: Apache-2.0 */
/* The compiler calls in at each basic block. An edge is a pair of blocks in a row, hashed to a slot, and its
 * count is rounded to a power of two. */
#include "backends/sim/scenario/coverage.h"

#include <dlfcn.h>
#include <string.h>

enum {
    OFFSET_IN_PAGE = 0xfff
};

static struct {
    uintptr_t base;
    size_t size;
    uint32_t previous;
    uint32_t touched_count;
    uint16_t touched[HS_EDGE_SLOTS];
    uint8_t hits[HS_EDGE_SLOTS];
    uint8_t seen[HS_EDGE_SLOTS]; /* a bit for each power of two */
} map;

/* The runner exports this name, which is the compiler's. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((visibility("default"))) void __sanitizer_cov_trace_pc(void);

void __sanitizer_cov_trace_pc(void) {
    /* A seed must not depend on where a library was loaded. */
    uintptr_t address = (uintptr_t)__builtin_return_address(0);
    uintptr_t offset = address - map.base < map.size ? address - map.base : address & OFFSET_IN_PAGE;
    uint32_t block = (uint32_t)((offset * UINT64_C(0x9e3779b97f4a7c15)) >> 40);
    uint32_t slot = (block ^ map.previous) % HS_EDGE_SLOTS;
    map.previous = block >> 1;
    if (map.hits[slot] == 0)
        map.touched[map.touched_count++ % HS_EDGE_SLOTS] = (uint16_t)slot;
    map.hits[slot] += map.hits[slot] < UINT8_MAX;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void hs_coverage_watch(const void *symbol, size_t size) {
    Dl_info library;
    if (dladdr(symbol, &library) == 0)
        return;
    map.base = (uintptr_t)library.dli_fbase;
    map.size = size;
}

void hs_coverage_reset(void) {
    memset(map.hits, 0, sizeof map.hits);
    memset(map.seen, 0, sizeof map.seen);
    map.previous = map.touched_count = 0;
}

bool hs_coverage_collect(hs_scene_counts *counts) {
    bool is_new = false;
    for (size_t i = 0; i < HS_MIN(map.touched_count, HS_EDGE_SLOTS); i++) {
        size_t slot = map.touched[i];
        uint8_t power = (uint8_t)(1U << (31 - __builtin_clz(map.hits[slot] | 1U)));
        is_new |= !(map.seen[slot] & power);
        map.seen[slot] |= power;
        map.hits[slot] = 0;
        counts->edges[slot / 64] |= UINT64_C(1) << slot % 64;
    }
    map.previous = map.touched_count = 0;
    return is_new;
}
