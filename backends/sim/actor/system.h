/* SPDX-License-Identifier: Apache-2.0 */
/* The actor system that this process's model declared. */
#pragma once

#include <hairspring/actor.h>

#include "protocol/base/error.h"

typedef struct hs_actor_system {
    hs_actors declared;
    size_t count; /* 0 if the model is not made of actors */
    const hs_actor_role *roles[HS_ACTORS_MAX];
    bool is_spawned; /* so there are senders beyond count */
} hs_actor_system;

extern hs_actor_system hs_system;

/* Returns NULL, or what is wrong with actors. */
const char *hs_system_declare(const hs_actors *actors);

/* For a callback that breaks the header's rules. A search reports the crash with its trace and this text. */
HS_NORETURN HS_PRINTF(1, 2) void hs_system_abort(const char *format, ...);
