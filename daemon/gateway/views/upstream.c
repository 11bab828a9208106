/* SPDX-License-Identifier: Apache-2.0 */
/* Matches the daemon's frames to the calls that await them. */
#include "daemon/gateway/views/upstream.h"

#include "daemon/link/link.h"
#include "protocol/base/containers.h"

typedef struct waiter {
    uint64_t key; /* the call's id */
    const hs_upstream_events *events;
    void *context;
} waiter;

struct hs_upstream {
    hs_link *link;   /* NULL once lost */
    waiter *waiters; /* a map */
    uint64_t last_id;
    void (*lost)(void *context);
    void *context;
};

static void on_frame(void *context, json_object *frame) {
    hs_upstream *upstream = context;
    const waiter *found = hmgetp_null(upstream->waiters, hs_get_u64(frame, "id", 0));
    if (!found)
        return;
    waiter call = *found;
    const char *event = hs_get_text(frame, "event", NULL);
    if (event) {
        if (call.events->event)
            call.events->event(call.context, event, hs_get(frame, "data"));
        return;
    }
    (void)hmdel(upstream->waiters, call.key);
    json_object *error = hs_get(frame, "error");
    hs_error err;
    if (error)
        (void)hs_error_say(&err, hs_error_from_word(hs_get_text(error, "code", "")), "%s",
                           hs_get_text(error, "message", ""));
    call.events->answer(call.context, hs_get(frame, "result"), error ? &err : NULL);
}

static int say_lost(hs_error *err) {
    return hs_error_say(err, -ESHUTDOWN, "the daemon has stopped");
}

static void on_closed(void *context, const hs_error *reason) {
    hs_upstream *upstream = context;
    hs_link_free(HS_TAKE(upstream->link));
    hs_error err;
    (void)say_lost(&err);
    while (hmlenu(upstream->waiters) > 0) {
        waiter call = upstream->waiters[0];
        (void)hmdel(upstream->waiters, call.key);
        call.events->answer(call.context, NULL, &err);
    }
    upstream->lost(upstream->context);
}

static int send_call(hs_upstream *upstream, hs_method_id method, json_object *params, hs_error *err) {
    if (!upstream->link)
        return say_lost(err);
    HS_AUTO_VALUE json_object *frame = hs_new_object();
    hs_set_u64(frame, "id", ++upstream->last_id);
    hs_set_text(frame, "method", hs_methods[method].name);
    hs_set(frame, "params", json_object_get(params));
    int r = hs_link_send(upstream->link, frame, err);
    return r == -ENOBUFS ? hs_error_say(err, -EBUSY, "the daemon is behind with its calls") : r;
}

hs_upstream *hs_upstream_new(struct ev_loop *loop, int fd, void (*lost)(void *context), void *context) {
    static const hs_link_events events = {.message = on_frame, .closed = on_closed};
    hs_upstream *upstream = HS_NEW(hs_upstream);
    *upstream =
        (hs_upstream){.link = hs_link_new(loop, fd, &events, upstream), .lost = lost, .context = context};

    HS_AUTO_VALUE json_object *hello = hs_new_object();
    hs_set_u64(hello, "protocol", HS_PROTOCOL_VERSION);
    hs_set_bool(hello, "drop_adhoc", true);
    (void)send_call(upstream, HS_METHOD_HELLO, hello, &(hs_error){0});
    return upstream;
}

void hs_upstream_free(hs_upstream *upstream) {
    if (!upstream)
        return;
    hs_link_free(upstream->link);
    hmfree(upstream->waiters);
    free(upstream);
}

int hs_upstream_call(hs_upstream *upstream, hs_method_id method, json_object *params,
                     const hs_upstream_events *events, void *context, uint64_t *ret_id, hs_error *err) {
    int r = send_call(upstream, method, params, err);
    if (r < 0)
        return r;
    hmputs(upstream->waiters, ((waiter){upstream->last_id, events, context}));
    *ret_id = upstream->last_id;
    return 0;
}

void hs_upstream_abandon(hs_upstream *upstream, uint64_t id) {
    if (!hmdel(upstream->waiters, id))
        return;
    HS_AUTO_VALUE json_object *params = hs_new_object();
    hs_set_u64(params, "id", id);
    (void)send_call(upstream, HS_METHOD_CALL_CANCEL, params, &(hs_error){0});
}
