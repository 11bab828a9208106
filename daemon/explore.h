/* SPDX-License-Identifier: Apache-2.0 */
/* What `hairspringctl explore` adds to `serve`: one more target, a check of it, and the address of its page.
 */
#pragma once

#include "daemon/service/service.h"

typedef struct hs_exploration {
    json_object *request; /* the params of runs.start, with a definition; NULL if nothing is explored */
    const char *url;      /* the gateway's */
    hs_session *session;
} hs_exploration;

/* Prints the address once the run is stored. */
void hs_exploration_start(hs_exploration *self, hs_service *service);

/* Before the service is freed. */
void hs_exploration_done(hs_exploration *self);
