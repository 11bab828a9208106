/* SPDX-License-Identifier: Apache-2.0 */
/* Random walks, for a model that is too large to finish. */
#pragma once

#include "backends/sim/check/checker.h"

/* Every worker runs this, until the checker stops. */
void hs_simulate(hs_worker *worker);
