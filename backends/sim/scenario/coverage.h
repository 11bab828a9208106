/* SPDX-License-Identifier: Apache-2.0 */
/* Counts the edges that a scenario takes, if it was compiled with -fsanitize-coverage=trace-pc. */
#pragma once

#include "backends/sim/scenario/counts.h"

/* Starts counting, for the shared object of this size that holds symbol. */
void hs_coverage_watch(const void *symbol, size_t size);

/* Forgets what has been seen, as a trial starts. */
void hs_coverage_reset(void);

/* Takes the edges since the last call. True if one is new, or was taken a number of times that is. */
bool hs_coverage_collect(hs_scene_counts *counts);
