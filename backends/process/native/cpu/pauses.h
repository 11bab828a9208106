/* SPDX-License-Identifier: Apache-2.0 */
/* Pauses: where a debugger wants to look at a thread.
 *
 * An instruction that pauses is in no block of the cache. It is translated alone each time, with the same
 * tick and point as ever, an exit after those (HS_STOP_READY) and another after itself (HS_STOP_STEPPED).
 * Neither exit counts for anything, so a pause cannot move the schedule. */
#pragma once

#include "backends/process/native/memory/arena.h"

typedef struct hs_pauses {
    bool everywhere;
    HS_VECTOR(uint64_t) addresses; /* one may be there several times */
    uint64_t version;
} hs_pauses;

/* NULL unless the trial is being debugged; then shared by all hosts. */
extern hs_pauses *hs_the_pauses;

void hs_pauses_add(uint64_t pc);
void hs_pauses_remove(uint64_t pc);
bool hs_pauses_hold(uint64_t pc);

/* Retires the blocks that hold an address added since this cache last looked. True if pc pauses. */
bool hs_pauses_settle(uint64_t pc);
