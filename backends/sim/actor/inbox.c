/* SPDX-License-Identifier: Apache-2.0 */
/* What sending and delivering do on each kind of network. */
#include "backends/sim/actor/inbox.h"

#include <string.h>

#include "backends/sim/actor/turn.h"
#include "protocol/base/containers.h"
#include "protocol/base/rng.h"

static const hs_envelope *envelope_of(hs_waiting item) {
    return hs_ref_bytes(item.envelope);
}

static hs_ref seal(hs_waiting *items, size_t count) {
    bool is_ordered = hs_system.declared.network == HS_NETWORK_ORDERED;
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        items[i].is_deliverable =
            !is_ordered || i == 0 || envelope_of(items[i - 1])->from != envelope_of(items[i])->from;
        hash = hs_fold(hs_fold(hash, hs_ref_hash(items[i].envelope)), items[i].copies);
    }
    return hs_intern(hash, items, count * sizeof *items);
}

hs_ref hs_inbox_empty(void) {
    return seal(&(hs_waiting){0}, 0);
}

static bool goes_before(const hs_envelope *sent, const hs_envelope *waiting) {
    if (sent->from != waiting->from)
        return sent->from < waiting->from;
    return hs_system.declared.network != HS_NETWORK_ORDERED &&
           memcmp(sent->message, waiting->message, hs_system.declared.message_size) < 0;
}

static hs_waiting *copy_items(hs_ref inbox) {
    hs_waiting *items = NULL;
    HS_APPEND(items, hs_inbox_items(inbox), hs_inbox_count(inbox));
    return items;
}

static hs_ref add(hs_ref inbox, hs_ref envelope) {
    HS_AUTO_ARRAY hs_waiting *items = copy_items(inbox);
    size_t at = 0;
    while (at < arrlenu(items) && !goes_before(hs_ref_bytes(envelope), envelope_of(items[at])))
        at++;
    if (at == 0 || items[at - 1].envelope != envelope)
        arrins(items, at, ((hs_waiting){envelope, 1}));
    else if (hs_system.declared.network != HS_NETWORK_DUPLICATING)
        items[at - 1].copies++;
    return seal(items, arrlenu(items));
}

static hs_ref take(hs_ref inbox, uint32_t index) {
    HS_AUTO_ARRAY hs_waiting *items = copy_items(inbox);
    HS_ASSERT(index < arrlenu(items));
    if (items[index].copies > 1)
        items[index].copies -= 1U;
    else
        arrdel(items, index);
    return seal(items, arrlenu(items));
}

hs_ref hs_inbox_with(hs_ref inbox, hs_ref envelope) {
    static hs_memo memo;
    return hs_memo_call(&memo, add, inbox, envelope);
}

hs_ref hs_inbox_without(hs_ref inbox, uint32_t index) {
    static hs_memo memo;
    return hs_memo_call(&memo, take, inbox, index);
}
