/* SPDX-License-Identifier: Apache-2.0 */
/* Asks about variations of an invalid part, within a budget of steps, so that an explanation costs a
 * bounded multiple of the verdict and comes out the same each time. */
#pragma once

#include "backends/history/rounds.h"

typedef struct hs_inquiry {
    hs_checker *checker;
    hs_part part;
    hs_call *calls, *spare; /* the part's, and room for a variation */
    uint32_t *origins;      /* beside spare: each call's place in the part */
    uint64_t steps_left, steps_each_max;
    bool cut_short;
} hs_inquiry;

void hs_inquiry_init(hs_inquiry *inquiry, hs_checker *checker, const hs_task *task);

/* Counts steps, looks at the clock, and says whether any budget is left. */
bool hs_inquiry_spend(hs_inquiry *inquiry, uint64_t steps);

/* Whether the first `required` calls have a legal order, helped by any of the others. */
hs_history_verdict hs_ask_prefix(hs_inquiry *inquiry, uint32_t required);

/* Makes the part that prefix. */
void hs_inquiry_narrow(hs_inquiry *inquiry, uint32_t required);

/* Whether the kept calls have a legal order; NULL keeps all. `without` is left out too, unless it is
 * HS_NONE. order is as for hs_decide. */
hs_decision hs_ask(hs_inquiry *inquiry, const bool *kept, uint32_t without, uint32_t *order);

/* Whether the part would have a legal order if it had this call at this place. */
hs_history_verdict hs_ask_instead(hs_inquiry *inquiry, uint32_t place, hs_call call);

/* Finds few calls that have no legal order, the last required one among them. machine is of the part. */
void hs_shrink(hs_inquiry *inquiry, const hs_machine *machine, hs_selection *selection);
