/* SPDX-License-Identifier: Apache-2.0 */
/* A scenario's check: shares the tree of its executions among a crew. Runs in the coordinator. */
#pragma once

#include "backends/search/run.h"
#include "backends/sim/scenario/counts.h"

/* As hs_backend_ops.exhaust, and adds the executions to counts. */
void hs_scenario_exhaust(hs_run *run, hs_scene_counts *counts, hs_trial_result *ret);
