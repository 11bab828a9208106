/* SPDX-License-Identifier: Apache-2.0 */
/* What the parts of a cluster's trial share. */
#pragma once

#include "backends/process/knowledge.h"
#include "backends/process/native/kernel/world.h"

typedef struct hs_cluster_state {
    uint64_t seed;
    uint64_t data_seed;
    bool draws;
    hs_recipe recipe;
    uint64_t latency_ns;
    bool may_serve_udp;
    hs_timer phase; /* ends the present one */
    TAILQ_HEAD(, hs_episode) planned;
    TAILQ_HEAD(, hs_episode) under_way;
    uint64_t episodes_begun;
} hs_cluster_state;

static inline hs_cluster_state *hs_the_cluster(void) {
    return hs_the_world->cluster;
}
