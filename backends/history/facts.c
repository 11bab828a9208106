/* SPDX-License-Identifier: Apache-2.0 */
/* The lists never change during a search. Every call before machine->first is placed, so a binary search
 * finds where the calls that matter begin. */
#include "backends/history/facts.h"

enum {
    OVERWRITERS_SEEN_MAX = 16 /* looking at fewer only widens a window */
};

typedef struct hs_fact_link {
    uint32_t list, call;
} fact_link;

void hs_facts_init(hs_facts *facts, hs_machine *machine, size_t links_max) {
    *facts = (hs_facts){machine, {machine->heap}, HS_HEAP_NEW(machine->heap, fact_link, links_max)};
}

uint32_t hs_facts_need(hs_facts *facts, uint32_t fact, uint32_t call) {
    facts->links[facts->link_count++] = (fact_link){2 * fact, call};
    return fact;
}

uint32_t hs_facts_give(hs_facts *facts, uint32_t fact, uint32_t call) {
    facts->links[facts->link_count++] = (fact_link){2 * fact + 1, call};
    return fact;
}

static void find_earliest(hs_facts *facts, uint32_t fact) {
    const hs_part *part = facts->machine->part;
    uint32_t earliest = HS_NONE;
    for (uint32_t at = facts->starts[2 * fact + 2]; at-- > facts->starts[2 * fact + 1];) {
        if (facts->calls[at] < part->required)
            earliest = HS_MIN(earliest, part->calls[facts->calls[at]].invoked);
        facts->earliest[at] = earliest;
    }
}

void hs_facts_seal(hs_facts *facts) {
    hs_heap *heap = facts->machine->heap;
    size_t list_count = 2 * (size_t)facts->names.count;
    facts->starts = HS_HEAP_NEW(heap, uint32_t, list_count + 1);
    facts->calls = HS_HEAP_NEW(heap, uint32_t, 2 * (size_t)facts->link_count);
    facts->earliest = facts->calls + facts->link_count;
    for (uint32_t i = 0; i < facts->link_count; i++)
        facts->starts[facts->links[i].list]++;
    for (size_t i = 1; i <= list_count; i++)
        facts->starts[i] += facts->starts[i - 1];
    for (uint32_t i = facts->link_count; i-- > 0;)
        facts->calls[--facts->starts[facts->links[i].list]] = facts->links[i].call;
    for (uint32_t fact = 0; fact < facts->names.count; fact++)
        find_earliest(facts, fact);
}

uint32_t hs_facts_next_needer(const hs_facts *facts, uint32_t fact) {
    hs_calls needers = hs_calls_from(hs_facts_needers(facts, fact), facts->machine->first);
    for (uint32_t i = 0; i < needers.count; i++)
        if (!facts->machine->placed[needers.items[i]])
            return needers.items[i];
    return HS_NONE;
}

/* The first of givers that was invoked before `to`, or their end. */
static const uint32_t *first_invoked(const hs_facts *facts, hs_calls givers, uint32_t to) {
    const hs_part *part = facts->machine->part;
    if (givers.count && givers.items[0] < part->required &&
        facts->earliest[givers.items - facts->calls] >= to)
        givers = hs_calls_from(givers, part->required);
    const uint32_t *giver = givers.items;
    while (giver < givers.items + givers.count && part->calls[*giver].invoked >= to)
        giver++;
    return giver;
}

bool hs_facts_can_restore(const hs_facts *facts, uint32_t fact, uint32_t needer) {
    hs_calls givers = hs_calls_from(hs_facts_givers(facts, fact), facts->machine->first);
    uint32_t deadline = hs_part_deadline(facts->machine->part, needer);
    const uint32_t *end = givers.items + givers.count;
    for (const uint32_t *giver = givers.items;; giver++) {
        giver = first_invoked(facts, (hs_calls){giver, (uint32_t)(end - giver)}, deadline);
        if (giver == end)
            break;
        if (!facts->machine->placed[*giver])
            return true;
    }
    facts->machine->horizon = HS_MAX(facts->machine->horizon, needer);
    return false;
}

static uint32_t count_returned_before(const hs_part *part, hs_calls calls, uint32_t position) {
    return (uint32_t)HS_FIRST_INDEX(i, calls.count, hs_part_deadline(part, calls.items[i]) >= position);
}

hs_window hs_facts_window(const hs_facts *facts, uint32_t changes, uint32_t needer) {
    const hs_part *part = facts->machine->part;
    hs_calls overwriters = hs_facts_givers(facts, changes);
    uint32_t count = count_returned_before(part, overwriters, part->calls[needer].invoked);
    hs_window window = {0, hs_part_deadline(part, needer)};
    for (uint32_t i = count - HS_MIN(count, OVERWRITERS_SEEN_MAX); i < count; i++)
        window.from = HS_MAX(window.from, part->calls[overwriters.items[i]].invoked);
    return window;
}

uint32_t hs_facts_next_source(const hs_facts *facts, uint32_t fact, hs_window window, uint32_t *cursor) {
    hs_calls givers = hs_facts_givers(facts, fact);
    uint32_t at = *cursor ?: count_returned_before(facts->machine->part, givers, window.from);
    const uint32_t *giver = first_invoked(facts, (hs_calls){givers.items + at, givers.count - at}, window.to);
    *cursor = (uint32_t)(giver - givers.items) + 1;
    return *cursor <= givers.count ? *giver : HS_NONE;
}

bool hs_facts_keep_sources(const hs_facts *facts, uint32_t fact, hs_window window, hs_selection *selection) {
    bool any = false;
    for (uint32_t cursor = 0, source;
         (source = hs_facts_next_source(facts, fact, window, &cursor)) != HS_NONE;) {
        hs_select(selection, source);
        any = true;
    }
    return any;
}

void hs_facts_keep_stale_source(const hs_facts *facts, uint32_t fact, hs_window window,
                                hs_selection *selection) {
    hs_calls givers = hs_facts_givers(facts, fact);
    uint32_t count = count_returned_before(facts->machine->part, givers, window.from);
    if (count > 0)
        hs_select(selection, givers.items[count - 1]);
}
