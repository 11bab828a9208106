/* SPDX-License-Identifier: Apache-2.0 */
/* A sweep: every seed of a range, whatever fails, and the rate of failure among them. */
#pragma once

#include "backends/search/run.h"

/* The job's seed is the first, and its budget.max_trials, which must be set, says how many there are. */
void hs_sweep(hs_run *run);
