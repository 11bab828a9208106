/* SPDX-License-Identifier: Apache-2.0 */
/* The executor: loads the model and runs the trials that the channel asks for. */
#pragma once

#include "backends/sim/image.h"
#include "backends/sim/rules.h"

/* A seeded trial's coverage is this, and then its census. */
typedef struct hs_sim_coverage {
    uint32_t hit_depth_limit;
} hs_sim_coverage;

/* A seeded trial that is under way at deadline_ms ends there. */
void hs_sim_serve(const hs_job *job, const hs_image *image, const hs_sim_rules *rules, uint64_t deadline_ms);
