/* SPDX-License-Identifier: Apache-2.0 */
/* The life of guest processes and threads. */
#pragma once

#include "backends/process/native/kernel/world.h"

/* Each has an id, and is on the world's lists. parent and creator are NULL for the first. */
hs_process *hs_process_new(hs_process *parent, hs_space *space);
hs_thread *hs_thread_new(hs_process *process, hs_thread *creator);
hs_space *hs_space_new(uint64_t id);

/* These run in the host of the process. The current thread's record stays until hs_thread_free. */
void hs_process_exit(hs_process *process, int wait_status);
/* For exec: ends the other threads, and gives this one the id of its process. */
void hs_thread_take_over(hs_thread *thread);
void hs_thread_free(hs_thread *thread);

int hs_process_parent_id(const hs_process *process);

/* Lets the parent of a vfork child go on. */
void hs_process_release_parent(hs_process *process);

/* Frees a zombie. */
void hs_process_reap(hs_process *process);

/* What SIGCHLD and waitid say of a zombie. */
siginfo_t hs_process_exit_info(const hs_process *process);
