/* SPDX-License-Identifier: Apache-2.0 */
/* Judges a trial that has ended. */
#pragma once

#include "backends/process/history.h"

/* Fills in the verdict, identity and message, and the detail if the trial's flags ask for it. */
void hs_verdict_reach(bool hang_is_violation, const hs_judge *history_judge, hs_trial_result *result);
