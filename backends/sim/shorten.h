/* SPDX-License-Identifier: Apache-2.0 */
/* Looks for a shorter way to the same failure than deleting steps can find. */
#pragma once

#include "backends/sim/pool.h"

/* Returns an array: the shortest path to the request's identity that was found within steps_max, which is
 * a copy of the request's own if there is none shorter. */
hs_choice *hs_shorten(hs_machine *machine, hs_pool *pool, const hs_trial_request *request);
