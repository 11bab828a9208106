/* SPDX-License-Identifier: Apache-2.0 */
/* Which thread runs. runner.h gives the default policy and the terms of a departure from it. */
#pragma once

#include "backends/process/native/cpu/cpu.h"
#include "backends/process/native/kernel/world.h"

/* At the trial's start (start.h). Visits are counted from here, and choices are made only after it. */
void hs_schedule_begin(void);

void hs_schedule_add(hs_thread *thread, hs_thread *creator);

/* Makes the first thread of a machine's boot runnable. */
void hs_schedule_introduce(hs_thread *thread, uint64_t id);

void hs_schedule_remove(hs_thread *thread);
void hs_schedule_free(hs_thread *thread);

hs_counter *hs_schedule_counters(const hs_thread *thread);

/* The current thread has reached a point, or is about to make a system call. False if it goes on, and
 * then nothing that the guest could notice has happened. If true, hs_schedule_preempt must follow. */
bool hs_schedule_point(hs_thread *thread, hs_site *site, const hs_access *access);
bool hs_schedule_call(hs_thread *thread);
void hs_schedule_preempt(hs_thread *thread);

/* The current thread's system call has returned. */
void hs_schedule_after_call(hs_thread *thread);

/* Picks another thread if the current one cannot go on, or its slice is over. */
void hs_schedule_next(hs_thread *thread);

/* Takes the current thread off the core, between two steps, since its machine is paused. */
void hs_schedule_park(hs_thread *thread);

/* A preempted thread is about to run its next instruction. */
void hs_schedule_resume(hs_thread *thread);
bool hs_schedule_is_mid_update(const hs_thread *thread);

/* Fills in the result's choices, choices_missed and schedule_hash. */
void hs_schedule_report(size_t scripted_count, hs_trial_result *result);
