/* SPDX-License-Identifier: Apache-2.0 */
/* The messages in flight to one actor, in the one order that equal networks share: by sender, and then by
 * their bytes or, on an ordered network, as they were sent. */
#pragma once

#include <stdbool.h>

#include "backends/sim/actor/intern.h"

typedef struct hs_waiting {
    hs_ref envelope;
    uint32_t copies : 31;
    uint32_t is_deliverable : 1;
} hs_waiting;

hs_ref hs_inbox_empty(void);
hs_ref hs_inbox_with(hs_ref inbox, hs_ref envelope);

/* Less one copy of the message at this index. */
hs_ref hs_inbox_without(hs_ref inbox, uint32_t index);

static inline const hs_waiting *hs_inbox_items(hs_ref inbox) {
    return hs_ref_bytes(inbox);
}

static inline uint32_t hs_inbox_count(hs_ref inbox) {
    return hs_ref_header(inbox)->size / sizeof(hs_waiting);
}
