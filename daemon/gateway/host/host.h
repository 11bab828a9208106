/* SPDX-License-Identifier: Apache-2.0 */
/* The daemon's side of the gateway: starts it, and starts it again whenever it dies. */
#pragma once

#include "daemon/service/service.h"

typedef struct hs_gateway_host hs_gateway_host;

/* The pointers are borrowed, and must outlive the host. */
typedef struct hs_gateway_parts {
    struct ev_loop *loop;
    hs_service *service;
    hs_store *store;
    bool system;   /* the system service never lets a caller in without a token */
    int listen_fd; /* systemd's, which is taken; or -1 */
    /* Takes fd, and serves the control protocol on it. */
    void (*adopt)(void *context, int fd, hs_rights rights);
    void *context;
} hs_gateway_parts;

/* Runs the loop until the gateway is serving. */
int hs_gateway_host_new(const hs_gateway_parts *parts, hs_gateway_host **ret, hs_error *err);

/* Where it listens, borrowed. */
const char *hs_gateway_host_url(const hs_gateway_host *host);

/* After the service has reloaded: restarts the gateway if its options, tokens or certificate have changed. */
void hs_gateway_host_reload(hs_gateway_host *host);

/* The gateway goes on serving, but is not started again. */
void hs_gateway_host_stop(hs_gateway_host *host);

/* After the server has been freed. Gives the gateway a moment to send its last replies. */
void hs_gateway_host_free(hs_gateway_host *host);
