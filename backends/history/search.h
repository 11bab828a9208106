/* SPDX-License-Identifier: Apache-2.0 */
/* Decides whether the calls of a part have a legal order. */
#pragma once

#include "backends/history/part.h"

typedef struct hs_decision {
    hs_history_verdict verdict; /* unknown when the meter halted */
    uint32_t placeable;         /* this many of the first required calls are known to have an order */
    uint32_t suspect;           /* a guess at how many of them are too many */
    uint32_t order_count;
} hs_decision;

/* Clears heap and works in it. order is NULL, or has room for every call and gets a legal order. */
hs_decision hs_decide(const hs_part *part, hs_meter *meter, hs_heap *heap, uint32_t *order);
