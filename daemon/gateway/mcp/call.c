/* SPDX-License-Identifier: Apache-2.0 */
/* Carries a call from its arguments to a reply that is clean and fits. */
#include "daemon/gateway/mcp/call.h"

#include <stdio.h>

#include "daemon/gateway/mcp/bound.h"
#include "daemon/gateway/mcp/explain.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    PAGE_ROWS_DEFAULT = 20,
    WAITING_CALLS_MAX = 32,
    NOTES_BYTES_MAX = 512, /* for what is added after a reply has been fitted */
};

const hs_view *hs_mcp_action_view(const hs_mcp_action *action) {
    return hs_view_find(action->view);
}

hs_param *hs_mcp_action_params(const hs_mcp_action *action) {
    hs_param *params = NULL;
    for (const hs_param *param = action->params ?: hs_mcp_action_view(action)->params; param && param->name;
         param++) {
        arrput(params, *param);
        if (hs_text_is(param->name, "limit"))
            arrlast(params).max = action->limit_max;
    }
    arrput(params, (hs_param){0});
    return params;
}

int hs_mcp_action_check(const hs_mcp_action *action, const char *name, const hs_caller *caller,
                        json_object *arguments, hs_error *err) {
    HS_AUTO_ARRAY hs_param *params = hs_mcp_action_params(action);
    const hs_method as_method = {name, hs_mcp_action_view(action)->role, .params = params};
    return hs_view_check(&as_method, caller, arguments, err);
}

static void release(hs_mcp_call *call) {
    hs_mcp_server *server = call->server;
    HS_REMOVE(server->calls, call);
    if (arrlenu(server->calls) == 0)
        arrfree(server->calls);
    ev_timer_stop(server->loop, &call->patience);
    hs_view_abandon(call->asked);
    if (server->close_views && call->views)
        server->close_views(server, call->views);
    json_object_put(call->arguments);
    json_object_put(call->kept);
    free(call);
}

static void finish(hs_mcp_call *call, json_object *reply, const hs_view_error *error) {
    const hs_view_events *events = call->events;
    void *context = call->context;
    HS_AUTO_VALUE json_object *held = json_object_get(reply);
    release(call);
    if (events)
        events->done(context, held, error);
}

void hs_mcp_refuse(hs_mcp_call *call, int code, const char *message) {
    hs_error err;
    (void)hs_error_say(&err, code, "%s", message);
    hs_view_error error = hs_view_error_of(&err);
    finish(call, NULL, &error);
}

static void run_undo(hs_mcp_call *call, json_object *found) {
    ev_timer_stop(call->server->loop, &call->patience);
    HS_TAKE(call->undo)(call, found);
}

/* A caller that did not learn its run's id would start another. */
static void finish_with_error(hs_mcp_call *call, hs_view_error error) {
    const char *run = hs_get_text(call->kept, "run_id", NULL);
    if (run && hs_text_is(error.code, hs_error_word(-ERESTART)))
        (void)snprintf(
            error.message, sizeof error.message,
            "the daemon is restarting, and the next one takes up %.80s; call get_run with that run_id", run);
    finish(call, NULL, &error);
}

static void on_done(void *context, json_object *found, const hs_view_error *error) {
    hs_mcp_call *call = context;
    call->asked = NULL;
    if (error)
        finish_with_error(call, *error);
    else if (!call->events && call->undo)
        run_undo(call, found);
    else
        call->next(call, found);
}

static void on_progress(void *context, json_object *data) {
    const hs_mcp_call *call = context;
    if (call->events)
        call->events->progress(call->context, data);
}

void hs_mcp_ask(hs_mcp_call *call, const hs_view *view, json_object *params, hs_mcp_step *next) {
    static const hs_view_events events = {on_done, on_progress};
    hs_view_abandon(call->asked);
    call->next = next;
    call->asked = hs_view_start(call->views, view, &call->caller, params, &events, call);
    json_object_put(params);
}

void hs_mcp_ask_own_view(hs_mcp_call *call) {
    json_object *params = NULL;
    HS_ASSERT(json_object_deep_copy(call->arguments, &params, NULL) == 0);
    hs_mcp_ask(call, hs_mcp_action_view(call->action), params, call->action->tell ?: hs_mcp_reply);
}

void hs_mcp_reply_whole(hs_mcp_call *call, json_object *reply) {
    finish(call, reply, NULL);
}

/* A page is asked for again, since only the view knows the cursor that follows a shorter one. */
void hs_mcp_reply(hs_mcp_call *call, json_object *reply) {
    bool cut = false;
    HS_AUTO_VALUE json_object *fitted = hs_mcp_fit(reply, HS_MCP_RESULT_BYTES_MAX - NOTES_BYTES_MAX, &cut);
    uint64_t limit = hs_get_u64(call->arguments, "limit", 1);
    if (cut && limit > 1) {
        hs_set_u64(call->arguments, "limit", limit / 2);
        call->page_shrank = true;
        hs_mcp_ask_own_view(call);
        return;
    }
    if (!fitted) {
        hs_mcp_refuse(call, -EMSGSIZE, "the result is too large to send, however it is cut");
        return;
    }
    if (cut || call->page_shrank) {
        hs_set_bool(fitted, "truncated", true);
        hs_set_text(fitted, "truncated_note",
                    cut ? "Long texts and lists were cut to fit."
                        : "The page was shortened to fit. Pass next_cursor as cursor for the rest.");
    }
    hs_set_text(fitted, "guest_note", HS_MCP_GUEST_NOTE);
    finish(call, fitted, NULL);
}

bool hs_mcp_may_wait(hs_mcp_call *call) {
    size_t waiting = 0;
    HS_FOREACH(other, call->server->calls)
        waiting += (*other)->is_waiting && (*other)->caller.role == call->caller.role &&
                   hs_text_is((*other)->caller.label, call->caller.label);
    if (waiting >= WAITING_CALLS_MAX) {
        hs_mcp_refuse(call, -EBUSY,
                      "too many of your calls are waiting for jobs; try again when one has ended");
        return false;
    }
    call->is_waiting = true;
    return true;
}

void hs_mcp_call_start(hs_mcp_server *server, const hs_mcp_action *action, const hs_caller *caller,
                       json_object *arguments, const hs_view_events *events, void *context,
                       hs_mcp_call **ret) {
    hs_mcp_call *call = *ret = HS_NEW(hs_mcp_call);
    *call = (hs_mcp_call){
        .server = server,
        .action = action,
        .caller = *caller,
        .arguments = json_object_get(arguments) ?: hs_new_object(),
        .views = server->views,
        .events = events,
        .context = context,
    };
    arrput(server->calls, call);
    if (action->limit_max)
        hs_set_u64(call->arguments, "limit", hs_get_u64(arguments, "limit", PAGE_ROWS_DEFAULT));

    hs_error err;
    if (server->open_views && server->open_views(server, action->needs_targets, &call->views, &err) < 0) {
        hs_view_error error = {.status = 503, .code = "unavailable"};
        hs_text_copy(error.message, sizeof error.message, err.message);
        finish(call, NULL, &error);
    } else {
        (action->start ?: hs_mcp_ask_own_view)(call);
    }
}

void hs_mcp_call_cancel(hs_mcp_call *call, bool stops_run) {
    call->events = NULL;
    if (!call->undo || !stops_run)
        release(call);
    else if (!call->must_hear)
        run_undo(call, NULL);
}
