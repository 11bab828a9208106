/* SPDX-License-Identifier: Apache-2.0 */
/* Where a search has been. A visit is a place (the required calls placed, and the state) and the set of
 * optional calls used up on the way. Having used fewer is never worse, so a visit covers every other to
 * the same place that has used all of those. */
#pragma once

#include "backends/history/records.h"

typedef struct hs_visits {
    hs_meter *meter;
    hs_records *places;
    size_t set_width; /* in 64-bit words; 0 if there are no optional calls */
    uint32_t set_count, entry_count;
    hs_buffer sets, heads, entries;
} hs_visits;

hs_visits *hs_visits_new(hs_heap *heap, hs_meter *meter, size_t place_width, size_t optional_count);

/* Sets are known by number, and 0 is the empty one. Makes a set with one more member. */
uint32_t hs_visits_use(hs_visits *visits, uint32_t set, uint32_t member);

/* Records a visit, unless an earlier one covers it. */
bool hs_visits_add(hs_visits *visits, const uint64_t *place, uint32_t set);
