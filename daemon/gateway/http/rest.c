/* SPDX-License-Identifier: Apache-2.0 */
/* Turns a request below /api into a call of its route's view, and the view's reply into HTTP's. */
#include "daemon/gateway/http/exchange.h"
#include "daemon/gateway/http/internal.h"
#include "daemon/gateway/http/routes.h"
#include "daemon/gateway/views/all.h"
#include "protocol/base/containers.h"
#include "protocol/base/json_text.h"
#include "protocol/base/text.h"

#define JSON "application/json"
#define NDJSON "application/x-ndjson"

typedef struct request {
    hs_exchange *exchange;
    const hs_route *route;
    json_object *params;
    hs_view_call *call;
} request;

static bool reply_from_cache(hs_exchange *exchange) {
    const char *text = hs_cache_find(exchange->http, exchange->path);
    if (!text || exchange->caller.role < hs_view_get_run.role)
        return false;
    hs_exchange_reply(exchange, 200, JSON, text, strlen(text));
    return true;
}

static void append_line(char **lines, json_object *value) {
    HS_AUTO_FREE char *text = hs_json_text(value, false);
    HS_APPEND(*lines, text, strlen(text));
    arrput(*lines, '\n');
}

static void reply_lines(hs_exchange *exchange, json_object *page, const char *member) {
    HS_AUTO_ARRAY char *lines = NULL;
    HS_VALUE_FOREACH(row, hs_get(page, member))
        append_line(&lines, row);
    HS_AUTO_VALUE json_object *last = hs_new_object();
    hs_set(last, "_next", json_object_get(hs_get(page, "next_cursor")));
    json_object_object_del(page, member);
    json_object_object_del(page, "next_cursor");
    if (json_object_object_length(page) > 0)
        hs_set(last, "page", json_object_get(page));
    append_line(&lines, last);
    hs_exchange_reply(exchange, 200, NDJSON, lines, arrlenu(lines));
}

static void send_reply(const request *self, json_object *reply) {
    hs_exchange *exchange = self->exchange;
    const hs_route *route = self->route;
    if (route->view == &hs_view_get_run)
        hs_cache_keep(exchange->http, exchange->path, reply);
    else
        hs_cache_forget(exchange->http);

    if (!reply) {
        hs_exchange_reply(exchange, 204, JSON, "", 0);
    } else if (route->form == HS_ROUTE_EVENTS) {
        hs_events_serve(exchange, self->params, reply);
    } else if (route->form == HS_ROUTE_TEXT) {
        const char *text = hs_get_text(reply, route->member, "");
        hs_exchange_reply(exchange, route->status, "text/plain; charset=utf-8", text, strlen(text));
    } else if (route->form == HS_ROUTE_LIST &&
               hs_exchange_preference(exchange, NDJSON) > hs_exchange_preference(exchange, JSON)) {
        reply_lines(exchange, reply, route->member);
    } else {
        hs_exchange_reply_json(exchange, route->status, reply);
    }
}

static void request_free(void *context) {
    request *self = context;
    hs_view_abandon(self->call);
    json_object_put(self->params);
    free(self);
}

static void on_done(void *context, json_object *reply, const hs_view_error *error) {
    request *self = context;
    self->call = NULL;
    if (error)
        hs_exchange_fail(self->exchange, error);
    else
        send_reply(self, reply);
    request_free(self);
}

/* A query has only texts, and a form sends an empty one for a field that was left blank. Names that the
 * view does not know are skipped, since proxies and browsers add their own. */
static void read_query(const hs_exchange *exchange, const hs_route *route, json_object *params) {
    HS_AUTO_VALUE json_object *query = hs_exchange_query(exchange);
    const char *last_seen = hs_exchange_header(exchange, "Last-Event-ID");
    if (route->form == HS_ROUTE_EVENTS && last_seen && *last_seen)
        hs_set_text(query, "after", last_seen);
    for (const hs_param *param = route->view->params; param && param->name; param++) {
        const char *text = hs_get_text(query, param->name, "");
        if (!*text || hs_get(params, param->name))
            continue;
        if (param->type == HS_PARAM_BOOL && (hs_text_is(text, "true") || hs_text_is(text, "false")))
            hs_set_bool(params, param->name, hs_text_is(text, "true"));
        else
            hs_set_text(params, param->name, text);
    }
}

/* Returns false after refusing the request. */
static bool read_body(hs_exchange *exchange, json_object *params) {
    size_t size;
    const char *text = hs_exchange_body(exchange, &size);
    if (size == 0)
        return true;
    if (!hs_exchange_has_type(exchange, JSON)) {
        hs_exchange_refuse(exchange, 415, "bad_type", "the body must be sent as " JSON);
        return false;
    }
    HS_AUTO_VALUE json_object *body = NULL;
    hs_error err = {.message = "the body must be a JSON object"};
    if (hs_json_parse(text, size, &body, &err) < 0 || !json_object_is_type(body, json_type_object)) {
        hs_exchange_refuse(exchange, 400, "bad_request", "%s", err.message);
        return false;
    }
    json_object_object_foreach(body, name, value) {
        if (!hs_get(params, name))
            hs_set(params, name, json_object_get(value));
    }
    return true;
}

/* A malformed id is an address with nothing at it. Returns false after refusing the request. */
static bool check_path(hs_exchange *exchange, const hs_route *route, json_object *params) {
    for (const hs_param *param = route->view->params; param && param->name; param++) {
        hs_error err;
        json_object *value = hs_get(params, param->name);
        if (value && hs_param_check(param, (hs_rights){exchange->caller.role}, value, &err) < 0) {
            hs_exchange_refuse(exchange, 404, "not_found", "%s", err.message);
            return false;
        }
    }
    return true;
}

static void call_view(hs_exchange *exchange, const hs_route *route, json_object *params) {
    if ((route->view == &hs_view_get_run && reply_from_cache(exchange)) ||
        !check_path(exchange, route, params))
        return;
    if (hs_text_is(route->method, "GET")) {
        read_query(exchange, route, params);
    } else if (!read_body(exchange, params)) {
        return;
    }
    static const hs_view_events events = {on_done};
    request *self = HS_NEW(request);
    *self = (request){exchange, route, json_object_get(params)};
    self->call =
        hs_view_start(hs_exchange_views(exchange), route->view, &exchange->caller, params, &events, self);
    hs_exchange_hold(exchange, request_free, self);
}

void hs_rest_serve(hs_exchange *exchange) {
    const char *path = hs_text_after(exchange->path, "/api");
    const char *method = hs_text_is(exchange->method, "HEAD") ? "GET" : exchange->method;
    bool can_get = false, can_post = false;
    for (const hs_route *route = hs_routes; route->method; route++) {
        HS_AUTO_VALUE json_object *params = hs_route_match(route, path);
        if (!params)
            continue;
        if (hs_text_is(route->method, method)) {
            call_view(exchange, route, params);
            return;
        }
        *(hs_text_is(route->method, "GET") ? &can_get : &can_post) = true;
    }
    if (can_get || can_post)
        hs_exchange_refuse_method(exchange, !can_get ? "POST" : can_post ? "GET, HEAD, POST" : "GET, HEAD");
    else
        hs_exchange_refuse(exchange, 404, "not_found", "there is nothing at %.80s", exchange->path);
}
