/* SPDX-License-Identifier: Apache-2.0 */
/* Carries one call of the control protocol, for `hairspringctl --server`: a frame in, and its frames out.
 * All callers share the gateway's connection to the daemon, so their roles are checked here, and the methods
 * that concern a connection are answered here. */
#include "daemon/gateway/http/exchange.h"
#include "daemon/gateway/http/internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/frame.h"
#include "protocol/base/text.h"
#include "protocol/control/remote.h"

typedef struct hs_relayed {
    hs_exchange *exchange;
    uint64_t id; /* the client's */
    hs_method_id method;
    uint64_t asked;
    uint64_t *slots; /* if set, a count of calls under way that includes this one */
} hs_relayed;

static hs_upstream *upstream_of(const hs_relayed *self) {
    return hs_exchange_views(self->exchange)->upstream;
}

static void relayed_free(void *context) {
    hs_relayed *self = context;
    hs_http *http = self->exchange->http;
    HS_REMOVE(http->relayed, self);
    hs_upstream_abandon(upstream_of(self), self->asked);
    if (self->slots)
        --*self->slots;
    free(self);
}

/* It came in a frame, so it fits in one. */
static uint8_t *encode(const hs_relayed *self, json_object *frame) {
    uint8_t *bytes = NULL;
    hs_set_u64(frame, "id", self->id);
    (void)hs_frame_encode(frame, &bytes, &(hs_error){0});
    return bytes;
}

/* Takes value. */
static void finish(hs_relayed *self, const char *key, json_object *value) {
    HS_AUTO_VALUE json_object *frame = hs_new_object();
    hs_set(frame, key, value);
    HS_AUTO_ARRAY uint8_t *bytes = encode(self, frame);
    if (self->exchange->is_stream) {
        hs_exchange_write(self->exchange, bytes, arrlenu(bytes));
        hs_exchange_end_stream(self->exchange);
    } else {
        hs_exchange_reply(self->exchange, 200, HS_REMOTE_TYPE, (const char *)bytes, arrlenu(bytes));
    }
    relayed_free(self);
}

static void on_answer(void *context, json_object *result, const hs_error *err) {
    hs_relayed *self = context;
    hs_cache_forget(self->exchange->http);
    if (err) {
        json_object *error = hs_new_object();
        hs_set_text(error, "code", hs_error_word(err->code));
        hs_set_text(error, "message", err->message);
        finish(self, "error", error);
        return;
    }
    if (self->method == HS_METHOD_HELLO) {
        hs_set_u64(result, "protocol", HS_PROTOCOL_VERSION);
        hs_set_text(result, "role", hs_role_name(self->exchange->caller.role));
        hs_set_bool(result, "adhoc", false);
    }
    finish(self, "result", json_object_get(result));
}

static void on_event(void *context, const char *event, json_object *data) {
    static const char empty_frame[HS_FRAME_HEADER_BYTES];
    hs_relayed *self = context;
    hs_exchange *exchange = self->exchange;
    if (!exchange->is_stream && !hs_exchange_open_stream(exchange, HS_REMOTE_TYPE)) {
        relayed_free(self);
        return;
    }
    exchange->heartbeat = empty_frame;
    exchange->heartbeat_size = sizeof empty_frame;
    if (hs_text_is(event, "progress") && hs_exchange_backlog(exchange) > 0)
        return;
    HS_AUTO_VALUE json_object *frame = hs_new_object();
    hs_set_text(frame, "event", event);
    hs_set(frame, "data", json_object_get(data));
    HS_AUTO_ARRAY uint8_t *bytes = encode(self, frame);
    hs_exchange_write(exchange, bytes, arrlenu(bytes));
}

static bool share_session(const hs_exchange *one, const hs_exchange *other) {
    return IN6_ARE_ADDR_EQUAL(&one->client, &other->client) &&
           hs_text_is(hs_exchange_header(one, HS_REMOTE_SESSION_HEADER),
                      hs_exchange_header(other, HS_REMOTE_SESSION_HEADER));
}

/* 0, which the daemon knows as no call, if there is none. */
static uint64_t upstream_id(const hs_relayed *self, uint64_t id) {
    HS_FOREACH(other, self->exchange->http->relayed)
        if ((*other)->id == id && share_session((*other)->exchange, self->exchange))
            return (*other)->asked;
    return 0;
}

static int take_slot(hs_relayed *self, const hs_view_error *refusal, uint64_t *slots, hs_error *err) {
    if (refusal)
        return hs_error_say(err, refusal->status == 403 ? -EACCES : -EBUSY, "%s", refusal->message);
    self->slots = slots;
    ++*slots;
    return 0;
}

/* May change params. */
static int prepare(hs_relayed *self, json_object *params, hs_error *err) {
    hs_views *views = hs_exchange_views(self->exchange);
    switch (self->method) {
    case HS_METHOD_HELLO:
        if (hs_get_u64(params, "protocol", 0) == HS_PROTOCOL_VERSION)
            return 0;
        return hs_error_say(err, -EPROTONOSUPPORT, "this daemon speaks protocol %d", HS_PROTOCOL_VERSION);
    case HS_METHOD_CALL_CANCEL:
    case HS_METHOD_CALL_INPUT:
        hs_set_u64(params, "id", upstream_id(self, hs_get_u64(params, "id", 0)));
        return 0;
    case HS_METHOD_BUNDLES_REPLAY:
        return take_slot(self, hs_views_refuse_replay(views), &views->replays, err);
    case HS_METHOD_HISTORIES_CHECK:
        return take_slot(self, hs_views_refuse_history(views), &views->replays, err);
    case HS_METHOD_BUNDLES_CONFIRM:
    case HS_METHOD_FAILURES_CONFIRM:
        return take_slot(self, hs_views_refuse_confirmation(views), &views->confirmations, err);
    default:
        return 0;
    }
}

static int relay(hs_relayed *self, json_object *request, hs_error *err) {
    static const hs_upstream_events events = {on_answer, on_event};
    json_object *params = hs_get(request, "params");
    int method = hs_method_find(hs_get_text(request, "method", ""), err);
    if (method < 0)
        return method;
    self->method = (hs_method_id)method;
    if (hs_method_check(self->method, (hs_rights){self->exchange->caller.role}, params, err) < 0 ||
        prepare(self, params, err) < 0)
        return hs_error_code(err->code);
    bool is_hello = self->method == HS_METHOD_HELLO;
    return hs_upstream_call(upstream_of(self), is_hello ? HS_METHOD_DAEMON_STATUS : self->method,
                            is_hello ? NULL : params, &events, self, &self->asked, err);
}

static void start(hs_exchange *exchange, json_object *request) {
    hs_relayed *self = HS_NEW(hs_relayed);
    *self = (hs_relayed){exchange, hs_get_u64(request, "id", 0)};
    arrput(exchange->http->relayed, self);
    hs_exchange_hold(exchange, relayed_free, self);
    hs_error err;
    if (relay(self, request, &err) < 0)
        on_answer(self, NULL, &err);
}

void hs_control_serve(hs_exchange *exchange) {
    size_t size;
    const uint8_t *bytes = (const uint8_t *)hs_exchange_body(exchange, &size);
    HS_AUTO_VALUE json_object *request = NULL;
    if (!hs_text_is(exchange->method, "POST"))
        hs_exchange_refuse_method(exchange, "POST");
    else if (!hs_exchange_has_type(exchange, HS_REMOTE_TYPE))
        hs_exchange_refuse(exchange, 415, "bad_type", "the body must be sent as " HS_REMOTE_TYPE);
    else if (size == 0 || hs_frame_decode(bytes, size, &request, &(hs_error){0}) != (int)size)
        hs_exchange_refuse(exchange, 400, "bad_frame", "the body must be one frame of the control protocol");
    else
        start(exchange, request);
}
