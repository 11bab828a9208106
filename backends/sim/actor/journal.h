/* SPDX-License-Identifier: Apache-2.0 */
/* The history that is part of a state. It keeps only as much of the order of events as its consistency can
 * tell apart, so that paths which differ in no other way reach one state. */
#pragma once

#include <stdbool.h>

#include "backends/sim/actor/intern.h"

hs_ref hs_journal_empty(void);

/* event is an hs_client_event. */
hs_ref hs_journal_with(hs_ref journal, hs_ref event);

bool hs_journal_is_consistent(hs_ref journal);

static inline const hs_ref *hs_journal_events(hs_ref journal) {
    return hs_ref_bytes(journal);
}

static inline size_t hs_journal_count(hs_ref journal) {
    return hs_ref_header(journal)->size / sizeof(hs_ref);
}
