/* SPDX-License-Identifier: Apache-2.0 */
/* The HTTP server: libmicrohttpd on the caller's event loop. */
#pragma once

#include "daemon/gateway/views/view.h"
#include "daemon/service/gateway_options.h"

typedef struct hs_http hs_http;

/* All of it is borrowed, and must outlive the server. */
typedef struct hs_http_setup {
    hs_views *views;
    const hs_gateway_options *options;
    json_object *tokens;            /* a list of {hash, role, label}, apart from the stored ones */
    bool needs_tokens;              /* having none shuts everyone out, instead of letting everyone in */
    const char *tls_cert, *tls_key; /* PEM, or NULL */
    void (*found_tokens)(void);     /* called when a server that had none finds stored ones */
} hs_http_setup;

/* Takes listen_fd. */
int hs_http_new(const hs_http_setup *setup, int listen_fd, hs_http **ret, hs_error *err);
void hs_http_free(hs_http *http);
