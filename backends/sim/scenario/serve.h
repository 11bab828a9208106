/* SPDX-License-Identifier: Apache-2.0 */
/* The executor of a scenario. */
#pragma once

#include "backends/search/channel.h"
#include "backends/sim/rules.h"

typedef struct hs_scenario_order {
    const hs_job *job;
    const hs_sim_rules *rules;
    const char *path; /* of the shared object */
    size_t size;
    uint64_t deadline_ms;
} hs_scenario_order;

/* Loads it, and runs the trials that the channel asks for. */
void hs_scenario_serve(hs_channel *channel, const hs_scenario_order *order);
