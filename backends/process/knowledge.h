/* SPDX-License-Identifier: Apache-2.0 */
/* What a search has learned about a program. An engine reports it as the coverage of a trial, the
 * coordinator merges those, and the result steers later trials. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Changes whenever a recorded schedule could come to mean something else: what is a site or a tick,
 * what time costs, the default policy, the CPU profile, the layout of memory. */
enum {
    HS_NATIVE_RULES_VERSION = 1
};

enum {
    HS_KNOWN_SITES_MAX = 16384
};

/* A place where a preemption may matter. */
typedef struct hs_known_site {
    uint64_t id;
    uint32_t visits;  /* by one thread, at most */
    uint16_t threads; /* that pass it */
    uint16_t weight;  /* its share of the preemptions */
} hs_known_site;

typedef struct hs_knowledge {
    uint64_t ticks;  /* of the longest trial that ended */
    uint64_t slices; /* in the default schedule */
    uint64_t is_concurrent;
    hs_known_site sites[]; /* in the coordinator's copy, sorted by id */
} hs_knowledge;

static inline size_t hs_knowledge_site_count(size_t size) {
    return size > sizeof(hs_knowledge) ? (size - sizeof(hs_knowledge)) / sizeof(hs_known_site) : 0;
}

/* The index of the first of count sorted sites whose id is not below this one. */
static inline size_t hs_knowledge_search(const hs_knowledge *knowledge, size_t count, uint64_t id) {
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (knowledge->sites[middle].id < id)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
