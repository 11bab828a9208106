/* SPDX-License-Identifier: Apache-2.0 */
/* The portfolio: each seed draws its own way of departing from the default schedule. */
#pragma once

#include "backends/process/knowledge.h"
#include "backends/process/native/schedule/runner.h"

/* What the coordinator has learned. The bytes must stay as they are until the next call. */
void hs_strategy_know(const void *knowledge, size_t size);

/* Watches the sites that are known to matter. */
void hs_strategy_watch_known(void);

/* Draws this trial's strategy. A light one adds a single preemption, to vary a script. */
void hs_strategy_begin(uint64_t seed, bool light);

/* The rest but hs_strategy_move and hs_strategy_read_size may be called with no strategy drawn. */

void hs_strategy_greet(hs_runner *runner);

/* The first visit, from visit on, at which it wants a say at this site; or HS_NEVER. */
uint64_t hs_strategy_next_visit(const hs_site *site, bool is_sync, uint64_t visit);

hs_move hs_strategy_move(hs_runner *self, const hs_position *at, const hs_access *access);
size_t hs_strategy_read_size(size_t available);
