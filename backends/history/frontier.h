/* SPDX-License-Identifier: Apache-2.0 */
/* Which calls may be placed next. This is all that linearizability and sequential consistency differ in:
 * a call waits for those that returned before it was invoked, or only for those of its own process. */
#pragma once

#include "backends/history/part.h"
#include "backends/history/records.h"

/* Optional calls that can stand in for each other. They are used in the order in which they became ready. */
typedef struct hs_stock {
    uint32_t start; /* in members */
    uint32_t ready, used;
} hs_stock;

typedef struct hs_sorted {
    uint32_t *items;
    uint32_t count;
} hs_sorted;

typedef struct hs_frontier {
    hs_machine *machine;
    const hs_part *part;

    hs_sorted ready;   /* required calls, so the most urgent comes first */
    hs_sorted stocked; /* likenesses with an optional call that is ready and unused */

    uint32_t *likeness; /* by call: equal for calls that can stand in for each other */
    hs_stock *stocks;   /* by likeness */
    uint32_t *members;
    uint32_t member_count;

    /* Says exactly which required calls are placed. The low half of the first word is left to the caller. */
    uint64_t *name;
    size_t name_width;

    /* Linearizable: calls that overlap have different bits, and name has those of the placed calls after
     * machine->first. */
    uint64_t *by_invocation; /* position above call */
    uint32_t invocation_count, next_invocation;
    uint32_t *bit;

    /* Sequential: name holds an array of each process's last placed call. */
    hs_arrays progress;
    uint32_t *process, *follower, *next_follower;
} hs_frontier;

/* What hs_frontier_unplace needs. */
typedef struct hs_placing {
    uint32_t call, first, earlier;
} hs_placing;

void hs_frontier_init(hs_frontier *frontier, hs_machine *machine);

/* call is in ready, or is the next of a stock. Placings are undone last first. */
hs_placing hs_frontier_place(hs_frontier *frontier, uint32_t call);
void hs_frontier_unplace(hs_frontier *frontier, hs_placing placing);

/* Where in members the next unused call of this likeness is. */
static inline uint32_t hs_frontier_next_member(const hs_frontier *frontier, uint32_t likeness) {
    return frontier->stocks[likeness].start + frontier->stocks[likeness].used;
}
