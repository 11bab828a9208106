/* SPDX-License-Identifier: Apache-2.0 */
/* Lets gdb follow one process of a trial. Nothing here changes what the trial does: the debugger only
 * looks, and says when it wants to look again. All but the first are for a trial that hs_is_debugged. */
#pragma once

#include "backends/process/native/cpu/cpu.h"
#include "backends/process/native/cpu/pauses.h"
#include "backends/process/native/kernel/world.h"

/* Before the program boots. gdb takes over once that many choices are made, or else at the failure. */
void hs_debug_begin(uint64_t stop_at);

static inline bool hs_is_debugged(void) {
    return hs_the_pauses != NULL;
}

/* Before each turn of the main loop. True if the world may have moved on, so the loop must look again. */
bool hs_debug_turn(void);

/* Goes on from HS_STOP_READY or HS_STOP_STEPPED, and returns the next stop. */
hs_stop hs_debug_pause(hs_thread *thread, const hs_stop *pause);

/* A process other than the first is about to end. */
void hs_debug_exit(const hs_process *process, int wait_status);

/* In the root host, once the trial has ended. */
void hs_debug_end(void);
