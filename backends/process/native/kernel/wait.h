/* SPDX-License-Identifier: Apache-2.0 */
/* Threads that wait, for objects and for virtual time. call.h says how a system call does that. */
#pragma once

#include "backends/process/native/kernel/world.h"

/* Joins a queue until the thread next wakes or the call returns. A call may join any number. */
void hs_wait_on(hs_call *call, hs_waitq *queue);

/* Returns -ETIMEDOUT if call->deadline_ns has passed, HS_INTERRUPTED if a signal is to be handled first,
 * else HS_BLOCKED, which the handler must return. A call that Linux never restarts, such as poll, turns
 * HS_INTERRUPTED into -EINTR. what is a literal that ends "the thread waits ...": "to read a pipe". */
long hs_block(hs_call *call, const char *what);

/* Whether it waits in its call. One that the scheduler holds back is blocked too, after a call that is over.
 */
bool hs_waits_in_call(const hs_thread *thread);

/* Ends a thread's wait, if it is in one. */
void hs_wake(hs_thread *thread);

/* Takes the current thread off the core until it is woken, or until the deadline. */
void hs_wait_begin(hs_thread *thread, uint64_t deadline_ns);

/* Before the call is run again. */
void hs_wait_leave(hs_thread *thread);

/* Stops waiting, and lets the handler release what it held. */
void hs_call_end(hs_call *call);
