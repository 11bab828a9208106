/* SPDX-License-Identifier: Apache-2.0 */
/* Where a thread is. */
#pragma once

#include "backends/process/native/kernel/world.h"

/* {location, frames}, in the thread's own host. */
json_object *hs_story_describe(const hs_thread *thread);

bool hs_thread_is_at_call(const hs_thread *thread);

/* Gives such an object the thread's "call", and returns that. */
const char *hs_story_add_call(json_object *described, const hs_thread *thread);

bool hs_story_is_in_users_code(json_object *described);

/* " in FUNCTION at FILE:LINE", as far as that is known, of such an object. The caller frees it. */
char *hs_story_where(json_object *described);
