/* SPDX-License-Identifier: Apache-2.0 */
/* The REST routes: where each view is, and how its reply is sent. */
#pragma once

#include "daemon/gateway/views/view.h"

typedef enum hs_route_form {
    HS_ROUTE_JSON,
    HS_ROUTE_LIST,   /* JSON, or on request NDJSON of the member's rows */
    HS_ROUTE_TEXT,   /* the member, as plain text */
    HS_ROUTE_EVENTS, /* server-sent events */
} hs_route_form;

/* A parameter comes from the path if that has it in braces, else from the query of a GET or the body of a
 * POST. */
typedef struct hs_route {
    const char *method;
    const char *path; /* below /api */
    const hs_view *view;
    unsigned status;
    hs_route_form form;
    const char *member;
} hs_route;

extern const hs_route hs_routes[]; /* ends with a NULL method */

/* Returns a new map of the path's parameters, or NULL if it is not this route's. */
json_object *hs_route_match(const hs_route *route, const char *path);

bool hs_route_has_in_path(const hs_route *route, const char *param);
