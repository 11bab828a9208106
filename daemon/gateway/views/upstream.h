/* SPDX-License-Identifier: Apache-2.0 */
/* A client of the control protocol that never blocks, and never has the adhoc right. */
#pragma once

#include <ev.h>

#include "protocol/control/method.h"

typedef struct hs_upstream hs_upstream;

/* Takes fd, a connection to the daemon. lost is called if that ends, after every call has been answered. */
hs_upstream *hs_upstream_new(struct ev_loop *loop, int fd, void (*lost)(void *context), void *context);

/* Calls that are unanswered stay so. */
void hs_upstream_free(hs_upstream *upstream);

/* Called only from the loop. Values are borrowed, and may be changed. */
typedef struct hs_upstream_events {
    void (*answer)(void *context, json_object *result, const hs_error *err); /* err is NULL on success */
    void (*event)(void *context, const char *event, json_object *data);      /* optional */
} hs_upstream_events;

/* params is borrowed, and may be NULL. Sets *ret_id, which is never 0. */
int hs_upstream_call(hs_upstream *upstream, hs_method_id method, json_object *params,
                     const hs_upstream_events *events, void *context, uint64_t *ret_id, hs_error *err);

/* Nothing more is heard of the call, and a job that lives by it is cancelled. An id of 0 is no call. */
void hs_upstream_abandon(hs_upstream *upstream, uint64_t id);
