/* SPDX-License-Identifier: Apache-2.0 */
/* Follows a recipe: says where to preempt, and whom to run. */
#pragma once

#include "backends/process/knowledge.h"
#include "backends/process/native/schedule/runner.h"

void hs_strategy_begin(const hs_recipe *recipe);

/* A recipe that takes this trial's course, at least up to its first choice_count choices. */
hs_recipe hs_strategy_used(size_t choice_count);

/* Whether there is a strategy, and it has choices left to make. */
bool hs_strategy_is_active(void);

/* The rest but hs_strategy_move and hs_strategy_read_size may be called when it is not. */

void hs_strategy_greet(hs_runner *runner);

/* The first visit, from visit on, at which it wants a say at this site; or HS_NEVER. */
uint64_t hs_strategy_next_visit(const hs_site *site, bool is_sync, uint64_t visit);

hs_move hs_strategy_move(hs_runner *self, const hs_position *at, const hs_access *access);
size_t hs_strategy_read_size(size_t available);
