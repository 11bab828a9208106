/* SPDX-License-Identifier: Apache-2.0 */
/* Futexes. Waiters wake in the order that they came. */
#pragma once

#include "backends/process/native/kernel/world.h"

/* What the kernel does in a thread's memory as it exits: marks the robust mutexes that it held, and
 * wakes whoever is joining it. */
void hs_futex_thread_exits(hs_thread *thread);
