/* SPDX-License-Identifier: Apache-2.0 */
/* The devices to which a guest writes events, and from which it reads choices. */
#pragma once

#include "backends/process/native/files/builtin.h"

/* The children of the two folders in paths.h. */
extern const hs_builtin hs_builtin_hairspring[];
extern const hs_builtin hs_builtin_antithesis[];

/* Whether the call that the thread is about to make asks for a choice. */
bool hs_call_asks_for_choice(const hs_thread *thread);
