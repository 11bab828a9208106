/* SPDX-License-Identifier: Apache-2.0 */
/* Before a sweep: teaches the backend about the target, from trials that are the same for every sweep. */
#pragma once

#include "backends/search/crew.h"

/* Does nothing for a backend that gives its executors no knowledge. False if the deadline or a halt cut it
 * short. */
bool hs_calibrate(hs_run *run, hs_crew *crew, hs_patience patience);
