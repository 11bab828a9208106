/* SPDX-License-Identifier: Apache-2.0 */
/* Judges the `eventually` properties. */
#pragma once

#include "backends/sim/check/checker.h"

/* For one worker, once the checker has forgotten its states. */
void hs_eventually_judge(hs_worker *worker);
