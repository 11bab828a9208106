/* SPDX-License-Identifier: Apache-2.0 */
/* How a trial answers a guest's requests for choices, in a form that a later trial can follow for part of
 * the way. Each stretch of requests draws from its own seed; those after the last draw from the trial's. */
#pragma once

#include <stdint.h>

enum {
    HS_STRETCHES_MAX = 32
};

typedef struct hs_choice_plan {
    struct hs_stretch {
        uint32_t seed;
        uint32_t end; /* the count of requests up to which it holds; 0 marks an unused one */
    } stretches[HS_STRETCHES_MAX];
    uint64_t must_vary; /* followed as it is, it would only repeat the trial that it came from */
} hs_choice_plan;
