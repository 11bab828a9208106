/* SPDX-License-Identifier: Apache-2.0 */
/* The checks that say whether a recorded failure is real. */
#pragma once

#include "backends/search/run.h"

/* Sets the outcome's "checks": those of the failing target, or for a control the one that it must pass. The
 * daemon draws the conclusion. */
void hs_confirm(hs_run *run);
