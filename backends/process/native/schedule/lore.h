/* SPDX-License-Identifier: Apache-2.0 */
/* What the coordinator has learned of trials that start where this one does. */
#pragma once

#include "backends/process/knowledge.h"
#include "protocol/base/rng.h"

/* Never NULL: an empty one stands for nothing known. */
extern const hs_lore *hs_the_lore;

/* knowledge must stay as it is until the next call. version changes when its bytes do; 0 is for none.
 * The known sites are then watched, and no others. */
void hs_lore_adopt(const void *knowledge, size_t size, uint64_t version, uint64_t start);

const hs_known_site *hs_lore_find(uint64_t site_id);

/* By weight. Some site must be known. */
const hs_known_site *hs_lore_draw(hs_rng *rng);

/* Summed over the known sites: visits by all threads, and threads that visit. */
uint64_t hs_lore_visits(void);
uint64_t hs_lore_visitors(void);
