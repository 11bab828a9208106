/* SPDX-License-Identifier: Apache-2.0 */
/* One fault of a cluster, from its start to its healing. All that it does follows from its seed. */
#pragma once

#include "backends/process/native/cluster/chronicle.h"
#include "backends/process/native/cluster/state.h"

typedef struct hs_episode {
    TAILQ_ENTRY(hs_episode) link;
    hs_fault_kind kind;
    uint64_t start_ms; /* from when the cluster was ready */
    uint64_t length_ms;
    uint64_t seed;
    hs_timer timer;

    hs_rng rng;
    hs_machine *victim;
    const hs_machine *opponent; /* on the other side of a partition */
    bool splits_clients;
    int64_t amount; /* of delay or jump in ns, or of skew in parts per million */
    char *label;
    size_t step;
    bool has_effect;
    hs_band *band;
} hs_episode;

#define HS_EACH_EPISODE(episode)                                                                             \
    for (hs_episode * (episode) = TAILQ_FIRST(&hs_the_cluster()->under_way); (episode);                      \
         (episode) = TAILQ_NEXT(episode, link))

static inline bool hs_fault_is_cut(hs_fault_kind kind) {
    return kind == HS_FAULT_PARTITION || kind == HS_FAULT_ONE_WAY_PARTITION || kind == HS_FAULT_ISOLATION;
}

static inline bool hs_fault_stops(hs_fault_kind kind) {
    return kind == HS_FAULT_KILL || kind == HS_FAULT_POWER_LOSS;
}

typedef enum hs_side {
    HS_BOTH_SIDES,
    HS_NEAR_SIDE, /* the victim's */
    HS_FAR_SIDE,
} hs_side;

/* Where a machine stands in a cut. */
hs_side hs_episode_side(const hs_episode *self, const hs_machine *machine);

/* NULL for a fault that is between machines. */
const hs_machine *hs_episode_subject(const hs_episode *self);

/* Counts it and tells of it, the first time. */
void hs_episode_takes_effect(hs_episode *episode);

bool hs_episode_cuts(const hs_episode *episode, const hs_machine *from, const hs_machine *to);

/* Whether a kill or a power loss has yet to run its length. */
bool hs_episodes_hold_down(const hs_machine *machine);
