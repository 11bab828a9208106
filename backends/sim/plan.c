/* SPDX-License-Identifier: Apache-2.0 */
/* A trial keeps its snapshots to itself, so a deep bug needs a long one; but trials are also what runs in
 * parallel, and what a pass counts. A run therefore opens with two long trials and thirty short ones. A
 * budget beyond the default goes on after the same opening, in a few trials that are longer still. */
#include "backends/sim/plan.h"

#include "protocol/base/macro.h"

enum {
    OPENING_STEPS = 200000,
    OPENING_TRIALS = 32,
    LONG_TRIALS = 2,
    LONG_PERCENT = 45, /* of the opening, each */
    LATER_TRIALS = 16,
    LATER_STEPS_MIN = 100000,
    LATER_STEPS_MAX = 4 << 20, /* unless max_trials is too few for the budget */
};

/* Part index of total, when it is cut into count parts that are as equal as can be. */
static uint64_t part(uint64_t total, uint64_t count, uint64_t index) {
    return index < count ? total / count + (index < total % count) : 0;
}

static uint64_t opening_steps(uint64_t steps, uint64_t index) {
    uint64_t short_trials = OPENING_TRIALS - LONG_TRIALS;
    uint64_t long_steps = HS_MIN(steps * LONG_PERCENT / 100, (steps - short_trials) / LONG_TRIALS);
    return index < LONG_TRIALS ? long_steps
                               : part(steps - LONG_TRIALS * long_steps, short_trials, index - LONG_TRIALS);
}

uint64_t hs_plan_steps(uint64_t max_steps, uint64_t max_trials, uint64_t index) {
    if (max_trials <= OPENING_TRIALS || max_steps <= OPENING_TRIALS)
        return part(max_steps, max_trials, index);
    uint64_t opening = HS_MIN(max_steps, OPENING_STEPS);
    if (index < OPENING_TRIALS)
        return opening_steps(opening, index);

    uint64_t rest = max_steps - opening;
    uint64_t count = HS_MAX(HS_MIN(rest / LATER_STEPS_MIN, LATER_TRIALS), rest / LATER_STEPS_MAX + 1);
    return part(rest, HS_MIN(count, max_trials - OPENING_TRIALS), index - OPENING_TRIALS);
}
