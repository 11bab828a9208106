/* SPDX-License-Identifier: Apache-2.0 */
/* Timers that send signals: alarm, setitimer and timer_create. */
#pragma once

#include "backends/process/native/kernel/world.h"

/* The interval timer outlives an exec; nothing outlives an exit. */
void hs_alarms_drop(hs_process *process, bool keep_interval_timer);
