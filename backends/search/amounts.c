/* SPDX-License-Identifier: Apache-2.0 */
/* Bisects each amount, which finds the least that fails if all above some threshold do. */
#include "backends/search/amounts.h"

#include "protocol/base/containers.h"

/* An amount of 0 is a choice not taken, and has been tried by removing it. */
static bool lower_one(hs_choice *path, uint64_t *amount, hs_attempt_fn attempt, void *context) {
    uint64_t passing = 0, failing = *amount;
    hs_attempt result = HS_ATTEMPT_DIFFERS;
    while (failing - passing > 1 && result != HS_ATTEMPT_GIVE_UP) {
        *amount = passing == 0 ? 1 : passing + (failing - passing) / 2;
        const hs_choice *taken;
        result = attempt(context, path, &taken);
        *(result == HS_ATTEMPT_FAILS ? &failing : &passing) = *amount;
    }
    *amount = failing;
    return result != HS_ATTEMPT_GIVE_UP;
}

bool hs_amounts_lower(hs_choice **path, hs_attempt_fn attempt, void *context) {
    for (bool lowered = true; lowered;) {
        lowered = false;
        HS_FOREACH(choice, *path) {
            uint64_t *amount = &choice->args[HS_CHOICE_AMOUNT], before = *amount;
            if (choice->class == HS_CHOICE_OPERATION && !lower_one(*path, amount, attempt, context))
                return false;
            lowered |= *amount < before;
        }
        /* A loop that is now shorter no longer reaches some choices. */
        if (lowered && !hs_ddmin(path, attempt, context))
            return false;
    }
    return true;
}
