/* SPDX-License-Identifier: Apache-2.0 */
/* Runs a replay's failing trial once more, under a debugger that speaks through the daemon. */
#pragma once

#include "backends/search/run.h"

/* For the failure in run->outcome, which request leads to. No timeout applies once it has stopped. */
void hs_debug_failure(hs_run *run, const hs_trial_request *request);
