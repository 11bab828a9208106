/* SPDX-License-Identifier: Apache-2.0 */
/* Guessing which name a person meant. Offer every valid name, then read the best:
 *
 *     hs_suggestion guess = {.typed = "tset"};
 *     hs_suggest(&guess, "test");
 *     hs_error_say(err, -EINVAL, "unknown command%s", guess.hint);
 */
#pragma once

#include <stddef.h>

typedef struct hs_suggestion {
    const char *typed;
    const char *best; /* borrowed; NULL while no name is near enough */
    size_t distance;
    char hint[128]; /* "; did you mean 'BEST'?", or empty */
} hs_suggestion;

/* Keeps name if it is a near miss, and nearer than those before it. */
void hs_suggest(hs_suggestion *guess, const char *name);
