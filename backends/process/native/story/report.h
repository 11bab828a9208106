/* SPDX-License-Identifier: Apache-2.0 */
/* A trial's story in its detail. For the root host, once the trial has ended. */
#pragma once

#include "backends/process/native/kernel/world.h"

/* {name, state, call, location, frames} */
json_object *hs_story_thread(hs_thread *thread);

/* Adds "steps", "stack", "threads", "notes" and "events" to a trial's detail. */
void hs_story_report(json_object *detail, bool with_threads);
