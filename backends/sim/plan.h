/* SPDX-License-Identifier: Apache-2.0 */
/* How a run's steps are shared among its trials. */
#pragma once

#include <stdint.h>

enum {
    HS_PLAN_TRIALS_DEFAULT = 200
};

/* The steps of trial index, or 0 if the trials before it have used them all. Together they make max_steps. */
uint64_t hs_plan_steps(uint64_t max_steps, uint64_t max_trials, uint64_t index);
