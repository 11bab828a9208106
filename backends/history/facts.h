/* SPDX-License-Identifier: Apache-2.0 */
/* Which calls need a fact, such as "x holds 3", and which make it true. A search that ends a fact which is
 * still needed, and which nothing can restore in time, may turn back at once. */
#pragma once

#include "backends/history/part.h"

/* Calls in ascending order. */
typedef struct hs_calls {
    const uint32_t *items;
    uint32_t count;
} hs_calls;

typedef struct hs_facts {
    hs_machine *machine;
    hs_index names;
    struct hs_fact_link *links;
    uint32_t link_count;
    uint32_t *starts; /* in calls: of each fact's needers, and then of its givers */
    uint32_t *calls;
    uint32_t *earliest; /* beside a required giver: the first invocation among it and the later ones */
} hs_facts;

/* links_max bounds the calls of hs_facts_need and hs_facts_give together. */
void hs_facts_init(hs_facts *facts, hs_machine *machine, size_t links_max);

/* Facts are numbered from 0 as they are first named. */
static inline uint32_t hs_facts_name(hs_facts *facts, uint32_t subject, uint32_t value) {
    return hs_index_add(&facts->names, (uint64_t)subject << 32 | value);
}

/* Calls come in ascending order. A needer may be left out, but never a giver. Both return fact. */
uint32_t hs_facts_need(hs_facts *facts, uint32_t fact, uint32_t call);
uint32_t hs_facts_give(hs_facts *facts, uint32_t fact, uint32_t call);

/* Ends the naming and linking. What follows needs it. */
void hs_facts_seal(hs_facts *facts);

static inline hs_calls hs_facts_needers(const hs_facts *facts, uint32_t fact) {
    const uint32_t *start = &facts->starts[2 * fact];
    return (hs_calls){facts->calls + start[0], start[1] - start[0]};
}

static inline hs_calls hs_facts_givers(const hs_facts *facts, uint32_t fact) {
    const uint32_t *start = &facts->starts[2 * fact];
    return (hs_calls){facts->calls + start[1], start[2] - start[1]};
}

/* Those of calls that are numbered first or higher. */
static inline hs_calls hs_calls_from(hs_calls calls, uint32_t first) {
    uint32_t skipped = (uint32_t)HS_FIRST_INDEX(i, calls.count, calls.items[i] >= first);
    return (hs_calls){calls.items + skipped, calls.count - skipped};
}

/* The first needer that is not placed, which may be optional; or HS_NONE. */
uint32_t hs_facts_next_needer(const hs_facts *facts, uint32_t fact);

/* Whether a giver that is not placed could come before needer. */
bool hs_facts_can_restore(const hs_facts *facts, uint32_t fact, uint32_t needer);

/* For a fact that has just ended. */
static inline bool hs_facts_is_missed(const hs_facts *facts, uint32_t fact) {
    uint32_t needer = hs_facts_next_needer(facts, fact);
    return needer < facts->machine->part->required && !hs_facts_can_restore(facts, fact, needer);
}

/* When a call's source took effect: it had not returned before `from`, and was invoked before `to`. */
typedef struct hs_window {
    uint32_t from, to;
} hs_window;

/* The givers of `changes` are all the calls that overwrite what needer looks at. */
hs_window hs_facts_window(const hs_facts *facts, uint32_t changes, uint32_t needer);

/* Steps through the givers within a window. *cursor starts as 0; HS_NONE ends. */
uint32_t hs_facts_next_source(const hs_facts *facts, uint32_t fact, hs_window window, uint32_t *cursor);

/* Selects the givers within the window, and says whether there are any. */
bool hs_facts_keep_sources(const hs_facts *facts, uint32_t fact, hs_window window, hs_selection *selection);

/* Selects the last giver before the window: a stale read is explained with the write that it saw. */
void hs_facts_keep_stale_source(const hs_facts *facts, uint32_t fact, hs_window window,
                                hs_selection *selection);
