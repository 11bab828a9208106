/* SPDX-License-Identifier: Apache-2.0 */
/* A resource reads as its tool's result does, so it is cleaned and bounded in the same way. */
#include "daemon/gateway/mcp/resources.h"

#include "daemon/gateway/mcp/actions.h"
#include "daemon/gateway/views/all.h"
#include "protocol/base/text.h"

enum {
    LISTED_MAX = 20
};

/* A bundle's format escapes whatever is not plain text. */
static const hs_mcp_action get_bundle = {"get_bundle", .tell = hs_mcp_reply_whole};

static const hs_mcp_resource_kind kinds[] = {
    {"hairspring://runs/", "id", "run_id", "run", "A run, what it explored and its failures",
     "application/json", &hs_mcp_get_run},
    {"hairspring://failures/", "id", "failure_id", "failure", "A failure, its steps and their source lines",
     "application/json", &hs_mcp_get_failure},
    {"hairspring://bundles/", "hash", "hash", "bundle", "The text that replays a failure; untrusted data",
     "text/plain", &get_bundle},
};
static const hs_mcp_resource_kind *const runs = &kinds[0], *const failures = &kinds[1];

const hs_mcp_resource_kind *hs_mcp_resource_kind_of(const char *uri) {
    for (size_t i = 0; i < HS_COUNT(kinds); i++)
        if (hs_text_after(uri, kinds[i].prefix))
            return &kinds[i];
    return NULL;
}

json_object *hs_mcp_resource_templates(void) {
    json_object *templates = hs_new_array();
    for (const hs_mcp_resource_kind *kind = kinds; kind < kinds + HS_COUNT(kinds); kind++) {
        json_object *template = hs_push(templates, hs_new_object());
        hs_set_format(template, "uriTemplate", "%s{%s}", kind->prefix, kind->placeholder);
        hs_set_text(template, "name", kind->name);
        hs_set_text(template, "description", kind->description);
        hs_set_text(template, "mimeType", kind->type);
    }
    return templates;
}

/* Nothing here is in the program's words: a client may show the list with no warning. */
static void add_rows(hs_mcp_call *call, const hs_mcp_resource_kind *kind, json_object *rows) {
    HS_VALUE_FOREACH(row, rows) {
        json_object *resource = hs_push(hs_get(call->kept, "resources"), hs_new_object());
        const char *id = hs_get_text(row, "id", "");
        hs_set_format(resource, "uri", "%s%s", kind->prefix, id);
        hs_set_text(resource, "name", id);
        hs_set_format(resource, "description", "A %s of %s", kind->name, hs_get_text(row, "target", "?"));
        hs_set_text(resource, "mimeType", kind->type);
    }
}

static void ask_latest(hs_mcp_call *call, const hs_view *view, hs_mcp_step *next) {
    json_object *params = hs_new_object();
    hs_set_u64(params, "limit", LISTED_MAX);
    hs_mcp_ask(call, view, params, next);
}

static void after_failures(hs_mcp_call *call, json_object *found) {
    add_rows(call, failures, hs_get(found, "failures"));
    hs_mcp_reply_whole(call, call->kept);
}

static void after_runs(hs_mcp_call *call, json_object *found) {
    add_rows(call, runs, hs_get(found, "runs"));
    ask_latest(call, &hs_view_list_failures, after_failures);
}

static void list_resources(hs_mcp_call *call) {
    call->kept = hs_new_object();
    hs_set(call->kept, "resources", hs_new_array());
    ask_latest(call, &hs_view_list_runs, after_runs);
}

const hs_mcp_action hs_mcp_list_resources = {"list_runs", .start = list_resources};
