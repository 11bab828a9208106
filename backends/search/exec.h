/* SPDX-License-Identifier: Apache-2.0 */
/* Runs one trial from the job's seed, relaying its output, and fills in the run's outcome. */
#pragma once

#include "backends/search/run.h"

void hs_exec(hs_run *run);
