/* SPDX-License-Identifier: Apache-2.0 */
/* The search: trials in generations until one fails or a budget runs out. docs/search.md has the rules. */
#pragma once

#include "backends/search/run.h"

/* Fills in the run's outcome. If lead is not NULL, the first trials stay near its choices. */
void hs_search(hs_run *run, const hs_trial_request *lead);
