/* SPDX-License-Identifier: Apache-2.0 */
/* What `results`, `failures` and `trials` share: --limit, --all, --json and the daemon's pages. */
#pragma once

#include "ctl/session/session.h"

typedef struct hs_listing {
    hs_method_id method;
    const char *key; /* of the rows in its result, and their name for people */
    void (*print_row)(hs_printer *out, json_object *row);
    json_object *params; /* borrowed; NULL to list by project */
} hs_listing;

int hs_listing_print(hs_session *session, const hs_listing *listing, hs_error *err);
