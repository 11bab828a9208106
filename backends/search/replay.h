/* SPDX-License-Identifier: Apache-2.0 */
/* Replays the job's bundle, and fills in the run's outcome. docs/search.md has the routes. */
#pragma once

#include "backends/search/run.h"

void hs_replay(hs_run *run);
