/* SPDX-License-Identifier: Apache-2.0 */
/* One trial's seeded search of a scenario. */
#pragma once

#include "backends/sim/scenario/play.h"

/* Runs executions until steps_max, deadline_ms or a failure, where it leaves the stage. Under HS_STEER_NEAR
 * the first follows the request's choices. Each step's label is added to events, unless that is NULL.
 * Returns a hash of all that happened. */
uint64_t hs_guide(hs_stage *stage, const hs_trial_request *request, uint64_t deadline_ms, json_object *events,
                  hs_scene_counts *counts);
