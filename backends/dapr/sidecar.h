/* SPDX-License-Identifier: Apache-2.0 */
/* One run of a scenario, and the parts that act on it. */
#pragma once

#include "backends/dapr/broker.h"
#include "backends/dapr/faults.h"
#include "backends/dapr/http.h"
#include "backends/dapr/store.h"

enum {
    HS_DAPR_VIOLATION = -EBADE /* the code of an error that is the app's failure */
};

typedef struct hs_dapr_sidecar {
    hs_dapr_scenario scenario;
    hs_dapr_faults faults;
    hs_dapr_stores stores;
    hs_dapr_broker broker;
    json_object *attributes; /* what the app has put in the metadata */
    hs_dapr_http *http;
    uint16_t port, app_port;
    const hs_dapr_message *in_hand; /* what is being delivered, or NULL */
    bool is_last_chance;            /* one more failure loses that message */
    uint64_t crashes;
    bool is_app_killed;
    bool has_accepted; /* some delivery has succeeded */
} hs_dapr_sidecar;

/* delivery.c: starts the app, delivers every message, and ends with the app's own check. */
int hs_dapr_run(hs_dapr_sidecar *sidecar, hs_error *err);

/* crash.c: kills the app, which the course of the run then starts again. */
void hs_dapr_crash(hs_dapr_sidecar *sidecar);

/* A call of the app's has taken effect, and has no reply yet: the app may crash here. */
void hs_dapr_after_effect(hs_dapr_sidecar *sidecar, const char *deed);

/* routes.c: an hs_dapr_handler. */
void hs_dapr_route(void *context, hs_dapr_call *call);

/* A route gets the name of a component and the rest of the path. It is negative if it refused the call. */
typedef int hs_dapr_route_handler(hs_dapr_sidecar *sidecar, hs_dapr_call *call, const char *name,
                                  const char *rest);

/* state.c */
hs_dapr_route_handler hs_dapr_get_state, hs_dapr_get_bulk, hs_dapr_save_state, hs_dapr_delete_state,
    hs_dapr_transact;

/* publish.c */
hs_dapr_route_handler hs_dapr_publish;
void hs_dapr_publish_scenario(hs_dapr_sidecar *sidecar);
