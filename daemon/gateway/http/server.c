/* SPDX-License-Identifier: Apache-2.0 */
/* Drives libmicrohttpd, and takes each request from its head to its handler.
 *
 * A connection always has a deadline, except while a handler has its request: libmicrohttpd's own timeout
 * restarts at every byte, which a client could drip for ever. When there is no room for a new connection, the
 * one that has kept us waiting longest makes way, so that slow clients cannot shut others out. */
#include "daemon/gateway/http/server.h"

#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "daemon/gateway/http/exchange.h"
#include "daemon/gateway/http/internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"

static const ev_tstamp HEAD_SECS = 10, BODY_SECS = 30, REPLY_SECS = 120, SURPLUS_SECS = 1,
                       SHORTAGE_SECS = 0.1;
enum {
    STALLED_SECS = 30,
    /* Accepted beyond the limit, to be told of it. */
    SPARE_CONNECTIONS = 64,
};

typedef struct hs_peer {
    hs_http *http;
    int fd;
    size_t index; /* in http->peers, unless it is surplus */
    bool is_surplus, sends_body, was_cut_short;
    ev_timer deadline;
    ev_tstamp waiting_since;
} peer;

static void set_deadline(peer *client, ev_tstamp secs) {
    client->waiting_since = ev_now(client->http->loop);
    client->deadline.repeat = secs;
    ev_timer_again(client->http->loop, &client->deadline);
}

static void stop_counting(peer *client) {
    if (client->is_surplus)
        return;
    client->is_surplus = true;
    arrlast(client->http->peers)->index = client->index;
    arrdelswap(client->http->peers, client->index);
}

static bool make_room(hs_http *http) {
    if (arrlenu(http->peers) < http->setup.options->max_connections)
        return true;
    peer *slowest = NULL;
    HS_FOREACH(other, http->peers)
        if (ev_is_active(&(*other)->deadline) &&
            (!slowest || (*other)->waiting_since < slowest->waiting_since))
            slowest = *other;
    if (slowest) {
        stop_counting(slowest);
        (void)shutdown(slowest->fd, SHUT_RDWR);
    }
    return slowest;
}

/* libmicrohttpd takes no reply in the middle of a body, and under TLS we cannot write one ourselves. */
static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events) {
    static const char reply[] = "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n"
                                "Content-Type: application/json\r\nContent-Length: 50\r\n\r\n"
                                "{\"code\":\"timeout\",\"error\":\"the body was too slow\"}";
    peer *client = timer->data;
    if (client->sends_body && !client->http->setup.tls_cert)
        (void)send(client->fd, reply, sizeof reply - 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    (void)shutdown(client->fd, SHUT_RDWR);
    ev_timer_stop(loop, timer);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
                          enum MHD_ConnectionNotificationCode code) {
    hs_http *http = context;
    peer *client = *slot;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        stop_counting(client);
        ev_timer_stop(http->loop, &client->deadline);
        if (client->was_cut_short)
            hs_linger(http, client->fd);
        free(client);
        hs_http_wake(http); /* if it was full, libmicrohttpd listens again only when it next runs */
        return;
    }
    *slot = client = HS_NEW(peer);
    *client = (peer){
        .http = http,
        .fd = hs_socket_of(connection),
        .is_surplus = !make_room(http),
    };
    client->index = arrlenu(http->peers);
    if (!client->is_surplus)
        arrput(http->peers, client);
    ev_init(&client->deadline, on_deadline);
    client->deadline.data = client;
    set_deadline(client, client->is_surplus ? SURPLUS_SECS : HEAD_SECS);
}

static peer *peer_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static uint64_t declared_size(const hs_exchange *exchange) {
    uint64_t size = 0;
    (void)hs_text_to_u64(hs_exchange_header(exchange, "Content-Length") ?: "0", 10, &size);
    return size;
}

static bool has_body(const hs_exchange *exchange) {
    return declared_size(exchange) > 0 || hs_exchange_header(exchange, "Transfer-Encoding");
}

static void begin(hs_exchange *exchange, const peer *client, const char *version) {
    const char *fault = hs_head_settle(exchange->connection, version);
    if (fault || client->is_surplus)
        hs_exchange_set_header(exchange, "Connection", "close");
    if (fault) {
        hs_exchange_refuse(exchange, 400, "bad_request", "%s", fault);
    } else if (client->is_surplus) {
        hs_exchange_fail(exchange, &(hs_view_error){503, "busy", 1, "the server has too many connections"});
    } else if (declared_size(exchange) > HS_BODY_BYTES_MAX) {
        hs_exchange_refuse_size(exchange);
    } else if (strcasecmp(hs_exchange_header(exchange, "Content-Encoding") ?: "identity", "identity") != 0) {
        hs_exchange_set_header(exchange, "Accept-Encoding", "identity");
        hs_exchange_refuse(exchange, 415, "bad_type", "a body may not be compressed");
    } else {
        exchange->mount = hs_mount_find(exchange->path);
        hs_admit(exchange);
    }
}

static enum MHD_Result reply_or_wait(hs_exchange *exchange, peer *client) {
    client->sends_body = false;
    set_deadline(client, exchange->response && !exchange->is_stream ? REPLY_SECS : 0);
    if (!exchange->response) {
        hs_exchange_suspend(exchange);
        return MHD_YES;
    }
    client->was_cut_short = exchange->phase < HS_EXCHANGE_RECEIVING;
    enum MHD_Result queued = MHD_queue_response(exchange->connection, exchange->status, exchange->response);
    MHD_destroy_response(HS_TAKE(exchange->response));
    return queued;
}

/* Called for the head, for each piece of the body, and at its end; and again after each suspension. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *target,
                                  const char *method, const char *version, const char *bytes, size_t *size,
                                  void **slot) {
    peer *client = peer_of(connection);
    if (!*slot) {
        *slot = hs_exchange_new(context, connection, method, hs_head_path(target));
        begin(*slot, client, version);
    }
    hs_exchange *exchange = *slot;
    if (exchange->dropped)
        return MHD_NO;

    if (exchange->phase < HS_EXCHANGE_RECEIVING) {
        /* A reply this early closes the connection, which is worth it only to be spared a body. */
        if (exchange->status ? has_body(exchange) : exchange->phase == HS_EXCHANGE_ADMITTING)
            return reply_or_wait(exchange, client);
        exchange->phase = HS_EXCHANGE_RECEIVING;
        client->sends_body = has_body(exchange);
        set_deadline(client, BODY_SECS);
        return MHD_YES;
    }
    if (*size > 0) {
        hs_exchange_receive(exchange, bytes, *size);
        *size = 0;
        return MHD_YES;
    }
    if (exchange->phase == HS_EXCHANGE_RECEIVING && !exchange->status) {
        exchange->phase = HS_EXCHANGE_HANDLED;
        exchange->mount->serve(exchange);
    }
    return reply_or_wait(exchange, client);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **slot,
                         enum MHD_RequestTerminationCode code) {
    if (*slot)
        hs_exchange_free(HS_TAKE(*slot));
    set_deadline(peer_of(connection), HEAD_SECS);
}

/* An encoded NUL would cut a path or a parameter short, so it stays encoded and matches nothing. */
static size_t unescape(void *context, struct MHD_Connection *connection, char *text) {
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

/* With no descriptor to accept with, libmicrohttpd stops listening only if it has a connection to wait for.
 */
static bool would_spin(const hs_http *http) {
    if (MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections > 0)
        return false;
    HS_AUTO_CLOSE int spare = epoll_create1(EPOLL_CLOEXEC);
    return spare < 0;
}

static void run_after(hs_http *http, ev_tstamp secs) {
    ev_timer_set(&http->due, secs, 0);
    ev_timer_start(http->loop, &http->due);
}

static void run(hs_http *http) {
    (void)MHD_run(http->daemon);
    ev_timer_stop(http->loop, &http->due);
    if (would_spin(http)) {
        ev_io_stop(http->loop, &http->ready);
        run_after(http, SHORTAGE_SECS);
        return;
    }
    ev_io_start(http->loop, &http->ready);
    MHD_UNSIGNED_LONG_LONG wait_ms;
    if (MHD_get_timeout(http->daemon, &wait_ms) == MHD_YES)
        run_after(http, (ev_tstamp)wait_ms / 1000);
}

static void on_ready(struct ev_loop *loop, ev_io *watcher, int events) {
    run(watcher->data);
}

static void on_due(struct ev_loop *loop, ev_timer *timer, int events) {
    run(timer->data);
}

static struct MHD_Daemon *start_daemon(hs_http *http, int listen_fd) {
    const hs_http_setup *setup = &http->setup;
    struct MHD_OptionItem tls[] = {
        {setup->tls_cert ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, (void *)setup->tls_cert},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)setup->tls_key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END},
    };
    unsigned flags = MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | (setup->tls_cert ? MHD_USE_TLS : 0);
    /* clang-format off */
    return MHD_start_daemon(flags, 0, NULL, NULL, on_request, http,
        MHD_OPTION_LISTEN_SOCKET, listen_fd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)setup->options->max_connections + SPARE_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)STALLED_SECS,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, http,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, http,
        MHD_OPTION_UNESCAPE_CALLBACK, unescape, http,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    /* clang-format on */
}

int hs_http_new(const hs_http_setup *setup, int listen_fd, hs_http **ret, hs_error *err) {
    HS_AUTO_FREE hs_http *http = HS_NEW(hs_http);
    *http = (hs_http){.setup = *setup, .loop = setup->views->loop};
    HS_AUTO_ARRAY struct in6_addr *proxies = NULL;
    if (hs_address_parse_list(setup->options->trusted_proxy, &proxies, err) < 0)
        return hs_error_prefix(err, "trusted_proxy");
    http->daemon = start_daemon(http, listen_fd);
    if (!http->daemon)
        return hs_error_say(err, -EINVAL, "the HTTP server did not start%s",
                            setup->tls_cert ? "; tls_cert and tls_key must be a matching pair in PEM" : "");
    http->proxies = HS_TAKE(proxies);
    hs_tokens_load(&http->tokens, setup->tokens, NULL);

    ev_io_init(&http->ready, on_ready, MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
               EV_READ);
    ev_init(&http->due, on_due);
    ev_init(&http->woken, on_due);
    ev_set_priority(&http->woken, EV_MINPRI);
    http->ready.data = http->due.data = http->woken.data = http;
    hs_http_wake(http);
    *ret = HS_TAKE(http);
    return 0;
}

void hs_http_free(hs_http *http) {
    if (!http)
        return;
    run(http); /* for the last replies */
    /* libmicrohttpd aborts if it is stopped with a connection suspended, and another run could suspend more.
     */
    HS_FOREACH(exchange, http->exchanges)
        hs_exchange_drop(*exchange);
    ev_io_stop(http->loop, &http->ready);
    ev_timer_stop(http->loop, &http->due);
    MHD_stop_daemon(http->daemon);
    ev_timer_stop(http->loop, &http->woken);
    hs_linger_done(http);
    hs_admit_done(http);
    hs_cache_forget(http);
    arrfree(http->exchanges);
    hs_events_done(http);
    hmfree(http->client_streams);
    hmfree(http->client_bytes);
    arrfree(http->peers);
    arrfree(http->relayed);
    free(http->openapi);
    free(http);
}
