/* SPDX-License-Identifier: Apache-2.0 */
/* The guest's clocks, all derived from the one virtual clock. */
#pragma once

#include <sys/time.h>
#include <time.h>

#include "backends/process/native/kernel/wait.h"

#define HS_NS_PER_SECOND UINT64_C(1000000000)
#define HS_NS_PER_MS UINT64_C(1000000)

/* Virtual time for each tick, and what the engine's own work costs in ticks. */
enum {
    HS_TICK_NS = 2,
    HS_CALL_TICKS = 100,
    HS_INSTRUCTION_TICKS = 20
};

/* Sets the clocks' origins from the data seed. */
void hs_clock_boot(uint64_t data_seed);

/* Since the program began. */
uint64_t hs_elapsed_ns(void);

/* The virtual CLOCK_REALTIME. */
uint64_t hs_realtime_ns(void);

/* The deadline that lies duration_ns from now; saturates at HS_NEVER. */
uint64_t hs_deadline_after(uint64_t duration_ns);

/* The deadline at which clock will read time_ns. */
uint64_t hs_deadline_at(clockid_t clock, uint64_t time_ns);

/* -EINVAL for a negative or unnormalised time; saturates at HS_NEVER. */
int hs_timespec_to_ns(const struct timespec *time, uint64_t *ret_ns);
struct timespec hs_timespec_from_ns(uint64_t time_ns);

int hs_timeval_to_ns(const struct timeval *time, uint64_t *ret_ns);
struct timeval hs_timeval_from_ns(uint64_t time_ns);

/* Reads a struct timespec from the guest: 0, -EFAULT or -EINVAL. */
int hs_guest_read_time(uint64_t address, uint64_t *ret_ns);
