/* SPDX-License-Identifier: Apache-2.0 */
/* The server behind stdio, which serves a project from the caller's own daemon. */
#pragma once

#include "daemon/gateway/mcp/call.h"

typedef struct hs_mcp_local {
    hs_mcp_server server;
    json_object *options;
} hs_mcp_local;

/* options is borrowed for the server's life: {project, config, db, system}, where the first two are absolute
 * paths. With no config, the targets are the daemon's. */
void hs_mcp_local_init(hs_mcp_local *local, struct ev_loop *loop, json_object *options);
