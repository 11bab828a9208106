/* SPDX-License-Identifier: Apache-2.0 */
/* Timers, and the passing of virtual time. */
#pragma once

#include "backends/process/native/kernel/machine.h"

/* Calls the timer's fire when the current machine's clock reaches deadline_ns, in any host process: it must
 * not touch guest memory. Timers with one deadline fire in the order they were started. */
void hs_timer_start(hs_timer *timer, uint64_t deadline_ns);
void hs_timer_stop(hs_timer *timer);

/* For what belongs to no machine: fires after so much true time. */
void hs_timer_start_after(hs_timer *timer, uint64_t duration_ns);

/* Moves true time forward to time_ns, if that is later, and fires the timers that are then due. */
void hs_clock_advance(uint64_t time_ns);

/* Changes the rate of all of a machine's clocks, or sets its CLOCK_REALTIME. Its timers follow. */
void hs_clock_skew(hs_machine *machine, int64_t more_ppm);
void hs_clock_jump(hs_machine *machine, int64_t change_ns);
