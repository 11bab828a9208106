/* SPDX-License-Identifier: Apache-2.0 */
/* Which threads could run, and for how long the current one may. */
#pragma once

#include "backends/process/native/schedule/runner.h"

/* A thread that makes no call and does not pause is switched out after this many ticks, so a spin loop
 * needs no detector. */
enum {
    HS_SLICE_TICKS = 20000
};

/* Stalls and early timers may add up to this much in one trial, so a longer timeout never fires on a thread
 * that could have finished. */
#define HS_EARLY_NS_MAX UINT64_C(50000000)

void hs_schedule_boot(void);

/* The thread can run again. */
void hs_schedule_ready(hs_thread *thread);

void hs_runner_enqueue(hs_runner *runner);
void hs_runner_dequeue(hs_runner *runner); /* if it is queued */

/* The length of its next slice. */
uint64_t hs_runner_slice_ticks(const hs_runner *runner);

uint64_t hs_schedule_ticks_left(void);
void hs_schedule_yield(void);
void hs_schedule_restart_slice(void);

/* How many slices have ended so far. */
uint64_t hs_schedule_slices(void);

/* Gives the time that so many ticks take. In a cluster every runnable thread has a core, so the turns that
 * they take stand for one stretch of time. */
uint64_t hs_schedule_spend(uint64_t ticks);

/* The time in which some thread could run. */
uint64_t hs_schedule_busy_ns(void);

/* Whether a thread is waiting for a deadline that is near enough to be reached early. */
bool hs_runner_can_wake_early(const hs_runner *runner);

/* The time until the next timer of any kind, if that is near enough too; or 0. */
uint64_t hs_schedule_near_timer_ns(void);
