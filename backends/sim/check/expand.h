/* SPDX-License-Identifier: Apache-2.0 */
/* The search for what single states show: `always`, `sometimes` and deadlock. Breadth first or depth first.
 */
#pragma once

#include "backends/sim/check/checker.h"

/* Every worker runs this. */
void hs_expand(hs_worker *worker);
