/* SPDX-License-Identifier: Apache-2.0 */
/* One request, between rpc.c, which reads it, and methods.c, which answers it. */
#pragma once

#include "daemon/gateway/mcp/rpc.h"

typedef struct hs_mcp_request {
    hs_mcp_job *job;
    json_object *id, *params; /* borrowed from the job; params may be NULL */
    hs_mcp_revision revision;
    bool is_local;
    hs_mcp_call *call; /* that it awaits */
    uint64_t progress_count, progress_at_ms;
} hs_mcp_request;

/* rpc.c. Each takes its value, and the first two end the request. */

void hs_mcp_answer(hs_mcp_request *request, json_object *result);
void hs_mcp_fail(hs_mcp_request *request, json_object *error);
void hs_mcp_notify(const hs_mcp_request *request, const char *method, json_object *params);

/* methods.c: sees that the request is ended, now or later */

void hs_mcp_perform(hs_mcp_server *server, const hs_mcp_origin *origin, hs_mcp_request *request,
                    const char *method);
