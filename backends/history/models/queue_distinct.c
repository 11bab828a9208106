/* SPDX-License-Identifier: Apache-2.0 */
/* With distinct values a queue's history is linearizable unless one of four things happens (Henzinger,
 * Sezgin and Vafeiadis, "Aspect-oriented linearizability proofs"):
 *
 * 1. A value leaves before it entered, or without entering.
 * 2. A value leaves twice.
 * 3. x entered before y, and y left before x.
 * 4. A dequeue found nothing, although at every moment of it some value was surely inside.
 *
 * A dequeue whose result nobody saw can only help with 3 and 4, and helps most when the earliest takes the
 * value that entered first among those that nobody saw leave. */
#include "backends/history/models/queue_distinct.h"

#include "backends/history/sort.h"

/* Positions, with HS_NONE for never. The value is surely inside from entered to leaving. */
typedef struct stay {
    uint32_t entering, entered, leaving, left;
} stay;

/* Of the value's dequeues, a required one, or else the earliest. */
static uint32_t taker_of(const hs_part *part, hs_calls takers) {
    uint32_t best = takers.items[0];
    for (uint32_t i = 1; i < takers.count && best >= part->required; i++)
        if (part->calls[takers.items[i]].invoked < part->calls[best].invoked)
            best = takers.items[i];
    return best;
}

static bool leaves_wrongly(const hs_part *part, hs_calls givers, hs_calls takers) {
    if (takers.count == 0 || takers.items[0] >= part->required)
        return false;
    return givers.count == 0 ||
           part->calls[takers.items[0]].returned < part->calls[givers.items[0]].invoked ||
           (takers.count > 1 && takers.items[1] < part->required);
}

static uint64_t *blind_invocations(const hs_machine *machine) {
    const hs_part *part = machine->part;
    uint64_t *positions =
        HS_HEAP_NEW(machine->heap, uint64_t, 2 * (size_t)(part->count - part->required) + 1);
    size_t count = 0;
    for (uint32_t call = part->required; call < part->count; call++)
        if (hs_queue_is_blind(&part->calls[call]))
            positions[count++] = (uint64_t)part->calls[call].invoked << 32;
    hs_sort_by_high_half(positions, positions + count, count);
    positions[count] = UINT64_MAX;
    return positions;
}

/* In the order in which they entered. */
static size_t find_stays(const hs_machine *machine, const hs_facts *values, stay *stays) {
    const hs_part *part = machine->part;
    const uint64_t *blind = blind_invocations(machine);
    size_t count = 0;
    for (uint32_t number = 0; number < part->count; number++) {
        const hs_call *call = &part->calls[number];
        if (call->kind != HS_QUEUE_ENQUEUE)
            continue;
        stay made = {call->invoked, hs_part_deadline(part, number), HS_NONE, HS_NONE};
        hs_calls takers = hs_facts_needers(values, hs_index_find(&values->names, call->given));
        if (takers.count > 0) {
            made.leaving = part->calls[taker_of(part, takers)].invoked;
            made.left = hs_part_deadline(part, taker_of(part, takers));
        } else if (*blind != UINT64_MAX) {
            made.leaving = *blind++ >> 32;
        }
        stays[count++] = made;
    }
    return count;
}

static bool has_overtaking(const hs_machine *machine, const stay *stays, size_t count) {
    uint32_t *last_leaving = HS_HEAP_NEW(machine->heap, uint32_t, count + 1);
    for (size_t i = 0; i < count; i++)
        last_leaving[i + 1] = HS_MAX(last_leaving[i], stays[i].leaving);
    for (size_t later = 0; later < count; later++)
        if (stays[later].left <
            last_leaving[HS_FIRST_INDEX(i, count, stays[i].entered > stays[later].entering)])
            return true;
    return false;
}

/* Joins the stays into the times during which something is surely inside. */
static size_t join(stay *stays, size_t count) {
    size_t joined = 0;
    for (size_t i = 0; i < count; i++)
        if (joined > 0 && stays[i].entered < stays[joined - 1].leaving)
            stays[joined - 1].leaving = HS_MAX(stays[joined - 1].leaving, stays[i].leaving);
        else if (stays[i].entered < stays[i].leaving)
            stays[joined++] = stays[i];
    return joined;
}

static bool has_false_emptiness(const hs_part *part, stay *stays, size_t count) {
    count = join(stays, count);
    for (const hs_call *call = part->calls; call < part->calls + part->required; call++) {
        if (!call->read_only)
            continue;
        size_t before = HS_FIRST_INDEX(i, count, stays[i].entered > call->invoked);
        if (before > 0 && stays[before - 1].leaving > call->returned)
            return true;
    }
    return false;
}

hs_history_verdict hs_queue_decide_distinct(const hs_machine *machine, const hs_facts *values) {
    const hs_part *part = machine->part;
    for (uint32_t value = 0; value < values->names.count; value++)
        if (leaves_wrongly(part, hs_facts_givers(values, value), hs_facts_needers(values, value)))
            return HS_HISTORY_INVALID;
    stay *stays = HS_HEAP_NEW(machine->heap, stay, part->count);
    size_t count = find_stays(machine, values, stays);
    return has_overtaking(machine, stays, count) || has_false_emptiness(part, stays, count)
               ? HS_HISTORY_INVALID
               : HS_HISTORY_VALID;
}
