/* SPDX-License-Identifier: Apache-2.0 */
/* A trial in words: its choices, and where it went wrong, in source lines. Each function does nothing
 * unless the trial's flags ask for it. */
#pragma once

#include "backends/process/native/schedule/runner.h"

void hs_story_choice(hs_thread *thread, hs_place place, hs_move move, const hs_runner *usual);
void hs_story_short_read(hs_thread *thread, size_t size, size_t available);
void hs_story_answer(hs_thread *thread, const char *deed, const char *sequel);
void hs_story_call(const hs_thread *thread, long result);

/* A step for the fault that was just chosen, and its number, by which to tell what it turns out to do.
 * machine may be NULL. */
size_t hs_story_fault(const char *label);
void hs_story_name_fault(size_t index, const struct hs_machine *machine, const char *words);

/* That fault falls at the current thread's system call. */
void hs_story_place_fault(size_t index);

/* The current thread has written the first violation line. */
void hs_story_violation(void);

/* A process other than the first is about to end. */
void hs_story_exit(const hs_process *process, int wait_status);
