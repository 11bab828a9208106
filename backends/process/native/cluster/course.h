/* SPDX-License-Identifier: Apache-2.0 */
/* A cluster's trial: the nodes boot, get ready, work under faults, settle once those have healed, and are
 * checked. */
#pragma once

#include "backends/process/knowledge.h"
#include "backends/search/trial.h"

/* In a new world. Choices are made from when it is ready: by the script, and if draws, by recipe and seed. */
void hs_cluster_boot(const hs_trial_request *request, const hs_recipe *recipe, bool draws);
