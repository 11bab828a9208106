/* SPDX-License-Identifier: Apache-2.0 */
/* JSON-RPC for both transports: one text in, which is a message or a batch, and at most one reply out. */
#pragma once

#include "daemon/gateway/mcp/call.h"
#include "daemon/gateway/mcp/revision.h"

enum {
    HS_MCP_TEXT_BYTES_MAX = 2 << 20
};

/* What is known of a text before it is read. It is borrowed only until hs_mcp_receive returns. */
typedef struct hs_mcp_origin {
    const hs_caller *caller;
    const hs_mcp_headers *headers; /* NULL on stdio */
    hs_mcp_revision *revision;     /* of a request that names none; `initialize` changes it */
    const char *session;           /* within which a request's id can cancel it; NULL for none */
    bool *ret_initialized;         /* optional: set by `initialize`, before its reply */
} hs_mcp_origin;

/* Values are borrowed. */
typedef struct hs_mcp_events {
    void (*notify)(void *context, json_object *message);
    /* Once, and last. reply is NULL if there is nothing to say. status is HTTP's. */
    void (*finish)(void *context, unsigned status, json_object *reply);
} hs_mcp_events;

typedef struct hs_mcp_job hs_mcp_job;

/* Returns NULL if it has finished already. */
hs_mcp_job *hs_mcp_receive(hs_mcp_server *server, const hs_mcp_origin *origin, const char *text, size_t size,
                           const hs_mcp_events *events, void *context);

/* The client has gone, so no event follows. Under a stateless revision that cancels a run too. */
void hs_mcp_abandon(hs_mcp_job *job);

/* As if every request had been cancelled. */
void hs_mcp_cancel_all(hs_mcp_server *server);

/* A reply with an error, which is taken. id may be NULL. */
json_object *hs_mcp_new_refusal(json_object *id, json_object *error);
