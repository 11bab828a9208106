/* SPDX-License-Identifier: Apache-2.0 */
/* The fingerprints of the states that were seen, shared by all threads.
 *
 * A fingerprint's top bits name a bucket, where probing starts; it wraps around within a shard. So growing
 * reads and writes in order, each shard apart from the others, and gives the old memory back as it goes. */
#pragma once

#include <stdatomic.h>

#include "protocol/base/macro.h"

enum {
    HS_BUCKET_SLOTS = 4
};

typedef struct hs_visited {
    _Atomic uint64_t *slots; /* 0 when empty */
    unsigned shift;          /* from a fingerprint to its first slot */
    size_t shard_mask;
    size_t size;
    atomic_bool *has_zero;
} hs_visited;

/* Fresh, zeroed pages that are huge where they can be; or NULL. They cost nothing until they are touched. */
void *hs_pages_map(size_t size);

/* size is a power of two. False if there is no memory. */
bool hs_visited_init(hs_visited *visited, size_t size);
void hs_visited_done(hs_visited *visited);

/* No other thread may use the set meanwhile. This one gets help from up to threads - 1 new ones. */
bool hs_visited_grow(hs_visited *visited, size_t size, size_t threads);

static inline size_t hs_visited_first(const hs_visited *visited, uint64_t print) {
    return (print >> visited->shift) & -(size_t)HS_BUCKET_SLOTS;
}

static inline size_t hs_visited_next(const hs_visited *visited, size_t at) {
    return (at & ~visited->shard_mask) | ((at + 1) & visited->shard_mask);
}

static inline uint64_t hs_visited_read(const hs_visited *visited, size_t at) {
    return atomic_load_explicit(&visited->slots[at], memory_order_relaxed);
}

static inline void hs_visited_prefetch(const hs_visited *visited, uint64_t print) {
    __builtin_prefetch((const void *)&visited->slots[print >> visited->shift]);
}

/* True for nearly all that it has, and for nothing else. There is no branch to mispredict. */
static inline bool hs_visited_glance(const hs_visited *visited, uint64_t print) {
    size_t first = hs_visited_first(visited, print);
    bool found = false;
#pragma GCC unroll 8
    for (size_t i = 0; i < HS_BUCKET_SLOTS; i++)
        found |= hs_visited_read(visited, first + i) == print;
    return found & (print != 0);
}

/* Skips, again with no branch, the slots at the start of the bucket that hold others. */
static inline size_t hs_visited_skip(const hs_visited *visited, uint64_t print) {
    size_t first = hs_visited_first(visited, print), at = first;
    bool goes_on = true;
#pragma GCC unroll 8
    for (size_t i = 0; i < HS_BUCKET_SLOTS - 1; i++) {
        uint64_t found = hs_visited_read(visited, first + i);
        goes_on &= (found != 0) & (found != print);
        at += goes_on;
    }
    return at;
}

/* True if it is new. Unless is_shared, this is the only thread that adds to its shard. */
static inline bool hs_visited_add(const hs_visited *visited, uint64_t print, bool is_shared) {
    if (__builtin_expect(print == 0, 0))
        return !atomic_exchange(visited->has_zero, true);
    for (size_t at = hs_visited_skip(visited, print);; at = hs_visited_next(visited, at)) {
        uint64_t found = hs_visited_read(visited, at);
        if (found == 0 && !is_shared) {
            atomic_store_explicit(&visited->slots[at], print, memory_order_relaxed);
            return true;
        }
        if (found == 0 && atomic_compare_exchange_strong(&visited->slots[at], &found, print))
            return true;
        if (found == print)
            return false;
    }
}

static inline bool hs_visited_has(const hs_visited *visited, uint64_t print) {
    if (print == 0)
        return *visited->has_zero;
    size_t at = hs_visited_first(visited, print);
    while (visited->slots[at] != 0 && visited->slots[at] != print)
        at = hs_visited_next(visited, at);
    return visited->slots[at] == print;
}
