/* SPDX-License-Identifier: Apache-2.0 */
/* Choices other than which thread runs. Each is recorded, shrunk and replayed like a preemption. */
#pragma once

#include "backends/process/native/kernel/wait.h"

/* A read from a TCP stream could return available bytes, more than one. Gives how many it does return:
 * all of them, unless this trial chooses a short read here. */
size_t hs_choose_read_size(hs_call *call, size_t available);
