/* SPDX-License-Identifier: Apache-2.0 */
/* One trial's seeded search of a model. */
#pragma once

#include "backends/search/census.h"
#include "backends/sim/pool.h"

typedef struct hs_explorer {
    hs_machine *machine;
    hs_pool *pool;
    hs_table untried;   /* by signature: bit i stands for the enabled actions i, i + 64 and so on */
    uint32_t *frontier; /* an array of the snapshots that may have untried actions, newest last */

    /* The trial. */
    hs_rng rng;
    uint64_t steps_max;
    uint64_t deadline_ms;
    uint64_t patience;
    bool watched;

    /* The round. Its times are in the trial's steps. */
    uint64_t began_at;
    uint64_t found_at;
    uint64_t wandered;
    uint32_t kept_top; /* the trace beyond this leads to no snapshot */

    /* What the trial saw. */
    hs_census census;
    uint64_t course; /* a hash of the signatures, in order; under HS_TRIAL_EXPLAIN, of the states too */
    bool hit_depth_limit;
    json_object *events;
} hs_explorer;

/* Searches until steps_max or a violation, where it leaves the machine. Under HS_STEER_NEAR its first walk
 * follows the request's choices. A trial that is under way at deadline_ms ends there. A line for each state
 * is added to events, unless that is NULL. */
void hs_explore(hs_explorer *explorer, const hs_trial_request *request, uint64_t deadline_ms,
                json_object *events);
