/* SPDX-License-Identifier: Apache-2.0 */
/* The view that finds things by their ids. */
#include <ctype.h>

#include "daemon/gateway/views/all.h"
#include "daemon/gateway/views/call.h"
#include "protocol/base/text.h"

enum {
    QUERY_LENGTH_MAX = 64
};

static void tell_hits(hs_view_call *call, json_object *result) {
    json_object *reply = HS_TAKE(call->kept), *targets = hs_set(reply, "targets", hs_new_array());
    HS_VALUE_FOREACH(target, hs_get(result, "targets")) {
        if (!strcasestr(hs_get_text(target, "name", ""), hs_get_text(call->params, "q", "")))
            continue;
        if (hs_value_length(targets) < hs_get_u64(hs_get(reply, "scope"), "per_group", 0))
            hs_push(targets, hs_view_pick(target, HS_NAMES("name", "kind", "description")));
        else
            hs_set_bool(reply, "more", true);
    }
    hs_view_reply(call, reply);
}

static json_object *trial_hits(json_object *rows) {
    json_object *hits = hs_new_array();
    HS_VALUE_FOREACH(row, rows)
        hs_push(hits,
                hs_view_pick(row, HS_NAMES("run_id", "seq", "seed=seed_text", "schedule_fp=schedule_hash")));
    return hits;
}

static void keep_hits(hs_view_call *call, json_object *found) {
    json_object *reply = call->kept = hs_view_pick(found, HS_NAMES("runs", "failures", "more", "scope"));
    hs_set(reply, "seeds", trial_hits(hs_get(found, "seeds")));
    hs_set(reply, "schedules", trial_hits(hs_get(found, "schedules")));
    json_object *properties = hs_set(reply, "properties", hs_new_array());
    HS_VALUE_FOREACH(row, hs_get(found, "properties"))
        hs_set(hs_push(properties, hs_view_pick(row, HS_NAMES("run_id", "idx", "status"))), "guest",
               hs_view_pick(row, HS_NAMES("id")));
    hs_view_ask(call, HS_METHOD_TARGETS_LIST, NULL, tell_hits);
}

static void search(hs_view_call *call) {
    const char *text = hs_get_text(call->params, "q", "");
    size_t length = 0;
    while (text[length] && (isalnum((unsigned char)text[length]) || strchr("_-.:/", text[length])))
        length++;
    if (length == 0 || length > QUERY_LENGTH_MAX || text[length])
        hs_view_refuse(call, 400, "bad_request", "'q' is 1 to %d letters, digits and _-.:/",
                       QUERY_LENGTH_MAX);
    else
        hs_view_ask(call, HS_METHOD_STORE_SEARCH, json_object_get(call->params), keep_hits);
}

const hs_view hs_view_search = {
    "search",
    HS_ROLE_READ,
    "Find runs, failures, targets, properties, seeds and schedules",
    HS_PARAMS({"q", HS_PARAM_TEXT, "The start of an id, or a whole seed or schedule_fp", .required = true}),
    search,
};
