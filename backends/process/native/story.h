/* SPDX-License-Identifier: Apache-2.0 */
/* A trial in words: its choices and its threads in source lines, and for doctor all that happened.
 * Each function that notes something does nothing unless the trial's flags ask for it. */
#pragma once

#include "backends/process/native/schedule/runner.h"

/* What reports call a thread. The caller frees it. */
char *hs_story_name(const hs_thread *thread);

/* Just before a thread exits, while it still has a process to be named by. */
void hs_story_keep_name(const hs_thread *thread);

void hs_story_choice(hs_thread *thread, hs_place place, hs_move move, const hs_runner *usual);
void hs_story_short_read(hs_thread *thread, size_t size, size_t available);
void hs_story_answer(hs_thread *thread, const char *deed, const char *sequel);
void hs_story_switch(const hs_thread *from, const hs_thread *to);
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

/* The guest has opened a file of the host, or with no time, has missed one. */
void hs_story_host_file(const char *path, uint64_t size, const struct timespec *modified);

/* The rest are for the root host, once the trial has ended. */

/* {name, state, call, location, frames} */
json_object *hs_story_thread(hs_thread *thread);

/* " in FUNCTION at FILE:LINE", as far as that is known, of such an object. The caller frees it. */
char *hs_story_where(json_object *described);

/* Adds "steps", "stack", "threads", "notes" and "events" to a trial's detail. */
void hs_story_report(json_object *detail, bool with_threads);
