/* SPDX-License-Identifier: Apache-2.0 */
/* Follows the job's path for the explorer, and fills in the run's outcome. */
#pragma once

#include "backends/search/run.h"

void hs_walk(hs_run *run);
