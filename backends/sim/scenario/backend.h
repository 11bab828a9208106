/* SPDX-License-Identifier: Apache-2.0 */
/* The coordinator's half of a scenario. */
#pragma once

#include "backends/search/backend.h"

/* Takes the sim backend that has prepared the job, and leaves to it all that a scenario shares with a model.
 */
hs_backend *hs_scenario_backend_new(hs_backend *sim, const hs_job *job);
