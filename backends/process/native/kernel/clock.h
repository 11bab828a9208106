/* SPDX-License-Identifier: Apache-2.0 */
/* The guest's clocks, all derived from the one virtual clock. */
#pragma once

#include <sys/time.h>
#include <time.h>

#include "backends/process/native/kernel/machine.h"

/* Virtual time for each tick, and what the engine's own work costs in ticks. */
enum {
    HS_TICK_NS = 2,
    HS_CALL_TICKS = 100,
    HS_INSTRUCTION_TICKS = 20
};

/* Sets a clock's origins from the data seed. */
void hs_clock_boot(hs_machine_clock *clock, uint64_t data_seed);

/* From true time to the clock's, and the earliest true time at which it reads local_ns. */
uint64_t hs_clock_read(const hs_machine_clock *clock, uint64_t true_ns);
uint64_t hs_clock_true_time(const hs_machine_clock *clock, uint64_t local_ns);

/* After a power loss, the machine has been up for some seconds. Its date goes on as before. */
void hs_clock_restart(hs_machine *machine);

bool hs_clock_is_realtime(clockid_t clock);
bool hs_clock_is_monotonic(clockid_t clock);
/* Whether a guest may sleep or set a timer on a clock that is not of CPU time: 0 or a negative errno. */
int hs_clock_check_timed(clockid_t clock);

/* True time since the world began. */
uint64_t hs_elapsed_ns(void);

/* The current machine's CLOCK_MONOTONIC, on which all deadlines lie. */
uint64_t hs_now_ns(void);

/* The virtual CLOCK_REALTIME. */
uint64_t hs_realtime_ns(void);

/* The deadline that lies duration_ns from now; saturates at HS_NEVER. */
uint64_t hs_deadline_after(uint64_t duration_ns);

/* The deadline at which clock will read time_ns. */
uint64_t hs_deadline_at(clockid_t clock, uint64_t time_ns);

/* One or the other, for a call that waits. */
void hs_call_set_deadline(hs_call *call, clockid_t clock, bool absolute, uint64_t time_ns);

/* -EINVAL for a negative or unnormalised time; saturates at HS_NEVER. */
int hs_timespec_to_ns(const struct timespec *time, uint64_t *ret_ns);
struct timespec hs_timespec_from_ns(uint64_t time_ns);

int hs_timeval_to_ns(const struct timeval *time, uint64_t *ret_ns);
struct timeval hs_timeval_from_ns(uint64_t time_ns);

/* Reads a struct timespec from the guest: 0, -EFAULT or -EINVAL. */
int hs_guest_read_time(uint64_t address, uint64_t *ret_ns);
