/* SPDX-License-Identifier: Apache-2.0 */
/* What poll, select and epoll share. */
#pragma once

#include "backends/process/native/files/file.h"

/* Sets the call's deadline on its first attempt. A negative count of milliseconds, or a null address of a
 * struct timespec, means none. */
void hs_poll_timeout_ms(hs_call *call, int timeout_ms);
int hs_poll_timeout_at(hs_call *call, uint64_t address);

/* Nothing is ready: HS_BLOCKED, 0 once the time is up, or -EINTR. */
long hs_poll_block(hs_call *call, const char *what);
