/* SPDX-License-Identifier: Apache-2.0 */
/* Describes a path, and one state on it in full. "A walk" in docs/protocol.md has the result. */
#pragma once

#include "backends/sim/machine.h"

/* The state is the one after request's start steps, or the last that is reached. */
json_object *hs_sim_walk(hs_machine *machine, const hs_trial_request *request);
