/* SPDX-License-Identifier: Apache-2.0 */
/* A system call in words, which is all that can be said of a thread in an interpreter. */
#pragma once

#include "backends/process/native/kernel/world.h"

/* Whether it concerns a path, or a descriptor other than a runtime's own doorbell. */
bool hs_call_has_subject(const hs_call *call);

/* Such as futex, write(pipe 4) or unlink("lock"). In the thread's own host, before the thread goes on from
 * the call. The caller frees it. */
char *hs_call_words(const hs_call *call);
