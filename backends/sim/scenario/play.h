/* SPDX-License-Identifier: Apache-2.0 */
/* Loads a scenario into this process, and runs its executions. For executors only. */
#pragma once

#include "backends/sim/scenario/counts.h"
#include "backends/sim/scenario/stage.h"
#include "protocol/job/keys.h"

/* Runs build. The stage, whose name, channel and trail are set, lasts as long as the process. Returns the
 * address of the scenario's symbol. */
const void *hs_play_load(hs_stage *stage, const char *path, const hs_pair *params);

/* A new object with the value of each parameter. */
json_object *hs_play_params(const hs_stage *stage);

/* Runs the test once, by the decider, and counts the execution. */
hs_ending hs_play(hs_stage *stage, hs_scene_counts *counts);
