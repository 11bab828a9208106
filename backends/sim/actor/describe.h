/* SPDX-License-Identifier: Apache-2.0 */
/* An actor system for the explorer, as "A walk" in docs/protocol.md has it. Each returns a new value, or NULL
 * if the model has no actors. */
#pragma once

#include <hairspring/model.h>

#include "protocol/base/value.h"

/* Each actor's name, state, timers and waiting messages. */
json_object *hs_describe_actors(const void *state);

/* What each actor's start handler did. */
json_object *hs_describe_starts(void);

/* What an action that is a step does in state. It may run a handler. */
json_object *hs_describe_move(const void *state, hs_action action);
