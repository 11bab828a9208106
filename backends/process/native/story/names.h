/* SPDX-License-Identifier: Apache-2.0 */
/* What reports call a thread. */
#pragma once

#include "backends/process/native/kernel/world.h"

/* The caller frees it. */
char *hs_story_name(const hs_thread *thread);

/* Just before a thread exits, while it still has a process to be named by. */
void hs_story_keep_name(const hs_thread *thread);
