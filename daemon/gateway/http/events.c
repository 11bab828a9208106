/* SPDX-License-Identifier: Apache-2.0 */
/* Streams a run's events. They are always read from the store, so a stream can resume anywhere and can
 * follow a run of another daemon. All the listeners to a run share one feed, which asks for what the
 * furthest behind of them lacks. One that is not reading is left out until it does, and misses nothing.
 *
 * A feed also watches its run, only to hear when the store is worth asking. So a quiet run costs nothing,
 * unless it is another daemon's, of which ours hears nothing. */
#include "daemon/gateway/http/exchange.h"
#include "daemon/gateway/http/internal.h"
#include "daemon/gateway/views/all.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

static const ev_tstamp SOON_SECS = 0.1, UNTOLD_SECS = 0.5, QUIET_SECS = 30, STREAM_SECS = 600;
enum {
    BEHIND_BYTES = 16 << 10,
    /* Written to in one turn of the loop, so that a request does not wait for a thousand writes. */
    ROUND_LISTENERS = 16,
    /* Half of the calls that the daemon lets one connection leave unanswered. */
    WATCHES_MAX = 1024,
};

typedef struct listener {
    struct hs_feed *feed;
    hs_exchange *exchange;
    uint64_t after; /* the last event that it has */
} listener;

typedef struct hs_feed {
    hs_http *http;
    char *run_id;
    listener **listeners; /* an array */
    ev_timer poll;
    uint64_t asked, asked_after;
    json_object *page; /* that is being handed round */
    size_t unserved;   /* the first listeners, which have not had it yet */
    ev_timer round;
    uint64_t watch;
    bool has_tried_watch, is_told;
} hs_feed;

static void poll_within(hs_feed *feed, ev_tstamp secs) {
    struct ev_loop *loop = feed->http->loop;
    if (ev_is_active(&feed->poll) && ev_timer_remaining(loop, &feed->poll) <= secs)
        return;
    ev_timer_stop(loop, &feed->poll);
    ev_timer_set(&feed->poll, secs, 0);
    ev_timer_start(loop, &feed->poll);
}

/* A feed that is left with no listener is freed at its next poll. */
static void leave(void *context) {
    listener *self = context;
    hs_feed *feed = self->feed;
    HS_REMOVE(feed->listeners, self);
    free(self);
    if (arrlenu(feed->listeners) == 0)
        poll_within(feed, 0);
}

static void end(listener *self) {
    hs_exchange_end_stream(self->exchange);
    leave(self);
}

static bool is_behind(const listener *self) {
    return hs_exchange_backlog(self->exchange) >= BEHIND_BYTES;
}

/* Made once for all the listeners, unless it depends on their role. */
static const char *text_of(json_object *event, const hs_caller *caller) {
    const char *name = hs_get_text(event, "event", NULL);
    if (hs_get(event, "text") && !hs_text_is(name, "started"))
        return hs_get_text(event, "text", "");
    json_object *data = hs_get(event, "data");
    if (hs_text_is(name, "progress"))
        hs_set_text(data, "message", hs_get_text(data, "phase", ""));
    if (hs_text_is(name, "started"))
        hs_view_name_worker(data, "worker", caller);
    HS_AUTO_FREE char *text = hs_event_text(hs_get_u64(event, "id", 0), name, data);
    hs_set_text(event, "text", text);
    return hs_get_text(event, "text", "");
}

static void deliver(listener *self, json_object *page) {
    HS_VALUE_FOREACH(event, hs_get(page, "events")) {
        uint64_t id = hs_get_u64(event, "id", 0);
        if (id <= self->after)
            continue;
        if (is_behind(self))
            return;
        const char *text = text_of(event, &self->exchange->caller);
        hs_exchange_write(self->exchange, text, strlen(text));
        self->after = id;
    }
    if (hs_get_bool(page, "ended"))
        end(self);
}

static void on_round(struct ev_loop *loop, ev_timer *timer, int events) {
    hs_feed *feed = timer->data;
    feed->unserved = HS_MIN(feed->unserved, arrlenu(feed->listeners));
    for (int i = 0; i < ROUND_LISTENERS && feed->unserved > 0; i++) {
        listener *one = feed->listeners[--feed->unserved];
        if (one->after >= feed->asked_after)
            deliver(one, feed->page);
    }
    ev_timer_set(timer, 0, 0);
    if (feed->unserved > 0)
        ev_timer_start(loop, timer);
    else
        json_object_put(HS_TAKE(feed->page));
}

static void on_page(void *context, json_object *page, const hs_error *err) {
    hs_feed *feed = context;
    feed->asked = 0;
    if (hs_value_length(hs_get(page, "events")) > 0) {
        hs_cache_forget(feed->http);
        poll_within(feed, SOON_SECS); /* there may be more */
    }
    while (err && arrlenu(feed->listeners) > 0)
        end(arrlast(feed->listeners));
    feed->page = json_object_get(page);
    feed->unserved = arrlenu(feed->listeners);
    on_round(feed->http->loop, &feed->round, 0);
}

static void feed_free(hs_feed *feed) {
    hs_http *http = feed->http;
    HS_REMOVE(http->feeds, feed);
    ev_timer_stop(http->loop, &feed->poll);
    ev_timer_stop(http->loop, &feed->round);
    json_object_put(feed->page);
    hs_upstream_abandon(http->setup.views->upstream, feed->asked);
    hs_upstream_abandon(http->setup.views->upstream, feed->watch);
    arrfree(feed->listeners);
    free(feed->run_id);
    free(feed);
}

static void ask(hs_feed *feed, uint64_t after) {
    static const hs_upstream_events events = {on_page};
    HS_AUTO_VALUE json_object *params = hs_new_object();
    hs_set_text(params, "id", feed->run_id);
    hs_set_u64(params, "after", feed->asked_after = after);
    hs_error err;
    if (hs_upstream_call(feed->http->setup.views->upstream, HS_METHOD_RUNS_EVENTS, params, &events, feed,
                         &feed->asked, &err) < 0)
        on_page(feed, NULL, &err);
}

static void on_news(void *context, const char *event, json_object *data) {
    hs_feed *feed = context;
    feed->is_told = true;
    poll_within(feed, SOON_SECS);
}

static void on_watch_ended(void *context, json_object *result, const hs_error *err) {
    hs_feed *feed = context;
    feed->watch = 0;
    feed->is_told = false;
    poll_within(feed, 0);
}

static void watch(hs_feed *feed) {
    static const hs_upstream_events events = {on_watch_ended, on_news};
    feed->has_tried_watch = true;
    HS_AUTO_VALUE json_object *params = hs_new_object();
    hs_set_text(params, "id", feed->run_id);
    (void)hs_upstream_call(feed->http->setup.views->upstream, HS_METHOD_RUNS_WATCH, params, &events, feed,
                           &feed->watch, &(hs_error){0});
}

static void on_poll(struct ev_loop *loop, ev_timer *timer, int events) {
    hs_feed *feed = timer->data;
    uint64_t after = UINT64_MAX;
    bool is_busy = feed->asked || feed->page, must_return = !feed->is_told || is_busy;
    for (size_t i = arrlenu(feed->listeners); i-- > 0;) {
        listener *one = feed->listeners[i];
        if (ev_now(loop) - one->exchange->arrived_at > STREAM_SECS)
            end(one);
        else if (is_behind(one))
            must_return = true;
        else
            after = HS_MIN(after, one->after);
    }
    if (arrlenu(feed->listeners) == 0) {
        feed_free(feed);
        return;
    }
    poll_within(feed, must_return ? UNTOLD_SECS : QUIET_SECS);
    if (!feed->has_tried_watch && arrlenu(feed->http->feeds) <= WATCHES_MAX)
        watch(feed);
    if (!is_busy && after != UINT64_MAX)
        ask(feed, after);
}

static hs_feed *feed_for(hs_http *http, const char *run_id) {
    HS_FOREACH(feed, http->feeds)
        if (hs_text_is((*feed)->run_id, run_id))
            return *feed;
    hs_feed *feed = HS_NEW(hs_feed);
    *feed = (hs_feed){.http = http, .run_id = hs_strdup(run_id)};
    ev_init(&feed->poll, on_poll);
    ev_init(&feed->round, on_round);
    feed->poll.data = feed->round.data = feed;
    arrput(http->feeds, feed);
    return feed;
}

void hs_events_serve(hs_exchange *exchange, json_object *params, json_object *page) {
    if (!hs_exchange_open_stream(exchange, "text/event-stream"))
        return;
    hs_feed *feed = feed_for(exchange->http, hs_get_text(params, "run_id", ""));
    listener *self = HS_NEW(listener);
    *self = (listener){feed, exchange, hs_get_u64(params, "after", 0)};
    arrput(feed->listeners, self);
    hs_exchange_hold(exchange, leave, self);
    poll_within(feed, SOON_SECS);
    /* Some clients and proxies show nothing of a reply before its first byte. */
    hs_exchange_write(exchange, ":\n\n", 3);
    deliver(self, page);
}

void hs_events_done(hs_http *http) {
    while (arrlenu(http->feeds) > 0)
        feed_free(http->feeds[0]);
    arrfree(http->feeds);
}
