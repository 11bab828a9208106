/* SPDX-License-Identifier: Apache-2.0 */
/* Reads a request's parts, and builds its reply or its stream. */
#include "daemon/gateway/http/exchange.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>

#include "daemon/gateway/http/internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/json_text.h"
#include "protocol/base/text.h"

enum {
    STREAM_BLOCK_BYTES = 4096,
    /* What one client's large bodies and unread replies may hold of our memory. */
    CLIENT_BYTES_MAX = 32 << 20,
    UNCHARGED_BYTES_MAX = 16 << 10,
};

hs_views *hs_exchange_views(const hs_exchange *exchange) {
    return exchange->http->setup.views;
}

const hs_caller *hs_exchange_caller(const hs_exchange *exchange) {
    return &exchange->caller;
}

const char *hs_exchange_header(const hs_exchange *exchange, const char *name) {
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

const char *hs_exchange_body(const hs_exchange *exchange, size_t *ret_size) {
    *ret_size = arrlenu(exchange->body);
    return exchange->body ?: "";
}

bool hs_exchange_has_type(const hs_exchange *exchange, const char *type) {
    const char *given = hs_exchange_header(exchange, "Content-Type") ?: "";
    return strcspn(given, "; \t") == strlen(type) && strncasecmp(given, type, strlen(type)) == 0;
}

static enum MHD_Result add_argument(void *map, enum MHD_ValueKind kind, const char *name, const char *value) {
    if (*name)
        hs_set_text(map, name, value ?: "");
    return MHD_YES;
}

json_object *hs_exchange_query(const hs_exchange *exchange) {
    json_object *map = hs_new_object();
    (void)MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, add_argument, map);
    return map;
}

void hs_exchange_suspend(hs_exchange *exchange) {
    exchange->suspended = true;
    MHD_suspend_connection(exchange->connection);
}

void hs_exchange_resume(hs_exchange *exchange) {
    if (!exchange->suspended)
        return;
    exchange->suspended = false;
    MHD_resume_connection(exchange->connection);
    hs_http_wake(exchange->http);
}

void hs_exchange_drop(hs_exchange *exchange) {
    exchange->dropped = true;
    (void)shutdown(hs_socket_of(exchange->connection), SHUT_RDWR);
    hs_exchange_resume(exchange);
}

static void let_go(hs_exchange *exchange) {
    exchange->gone = NULL;
    ev_timer_stop(exchange->http->loop, &exchange->check);
}

hs_exchange *hs_exchange_new(hs_http *http, struct MHD_Connection *connection, const char *method,
                             const char *path) {
    hs_exchange *exchange = HS_NEW(hs_exchange);
    *exchange = (hs_exchange){
        .http = http,
        .index = arrlenu(http->exchanges),
        .connection = connection,
        .method = method,
        .path = path,
        .arrived_at = ev_time(),
    };
    arrput(http->exchanges, exchange);
    return exchange;
}

static void count(hs_client_count **counts, hs_client_key client, int64_t change) {
    uint64_t own = hmget(*counts, client) + (uint64_t)change;
    if (own > 0)
        hmput(*counts, client, own);
    else
        (void)hmdel(*counts, client);
}

static void count_stream(hs_exchange *exchange, int change) {
    exchange->http->streams += (uint64_t)change;
    count(&exchange->http->client_streams, exchange->client, change);
}

/* Has the exchange hold this many bytes in place of what it held, unless its client holds too many. */
static bool charge(hs_exchange *exchange, size_t size) {
    if (size <= HS_MAX(exchange->charged_bytes, UNCHARGED_BYTES_MAX))
        return true;
    hs_http *http = exchange->http;
    if (hmget(http->client_bytes, exchange->client) > CLIENT_BYTES_MAX)
        return false;
    count(&http->client_bytes, exchange->client, (int64_t)(size - exchange->charged_bytes));
    exchange->charged_bytes = size;
    return true;
}

static void refuse_hoarding(hs_exchange *exchange) {
    hs_exchange_fail(exchange, &(hs_view_error){429, "busy", 5, "this client has too much data under way"});
}

void hs_exchange_refuse_size(hs_exchange *exchange) {
    hs_exchange_refuse(exchange, 413, "too_large", "a body may have at most %d bytes", HS_BODY_BYTES_MAX);
}

/* Nothing that is open to a stranger reads a body. */
void hs_exchange_receive(hs_exchange *exchange, const char *bytes, size_t size) {
    if (exchange->status || exchange->caller.role == HS_ROLE_NONE)
        return;
    if (arrlenu(exchange->body) + size > HS_BODY_BYTES_MAX)
        hs_exchange_refuse_size(exchange);
    else if (!charge(exchange, arrlenu(exchange->body) + size))
        refuse_hoarding(exchange);
    else
        HS_APPEND(exchange->body, bytes, size);
}

void hs_exchange_free(hs_exchange *exchange) {
    hs_http *http = exchange->http;
    if (exchange->gone)
        exchange->gone(exchange->context);
    let_go(exchange);
    if (exchange->is_stream)
        count_stream(exchange, -1);
    if (exchange->charged_bytes > 0)
        count(&http->client_bytes, exchange->client, -(int64_t)exchange->charged_bytes);
    arrlast(http->exchanges)->index = exchange->index;
    arrdelswap(http->exchanges, exchange->index);
    if (exchange->response)
        MHD_destroy_response(exchange->response);
    hs_pairs_free(exchange->headers);
    arrfree(exchange->body);
    arrfree(exchange->unsent);
    free(exchange);
}

void hs_exchange_set_header(hs_exchange *exchange, const char *name, const char *value) {
    hs_pairs_set(&exchange->headers, name, value);
}

static void set_response(hs_exchange *exchange, unsigned status, const char *type,
                         struct MHD_Response *response) {
    static const hs_pair unless_set[] = {
        {"Cache-Control", "no-store"},
        {"Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'"},
        {"Referrer-Policy", "no-referrer"},
        {"X-Content-Type-Options", "nosniff"},
    };
    HS_ASSERT(!exchange->status);
    exchange->status = status;
    exchange->response = hs_allocated(response);
    hs_tally_count(&exchange->http->tally, status, ev_time() - exchange->arrived_at);
    if (type)
        (void)MHD_add_response_header(response, "Content-Type", type);
    for (size_t i = 0; i < HS_COUNT(unless_set); i++)
        if (!hs_pairs_get(exchange->headers, unless_set[i].name))
            (void)MHD_add_response_header(response, unless_set[i].name, unless_set[i].value);
    HS_FOREACH(header, exchange->headers)
        (void)MHD_add_response_header(response, header->name, header->value);
    hs_exchange_resume(exchange);
}

void hs_exchange_reply(hs_exchange *exchange, unsigned status, const char *type, const char *bytes,
                       size_t size) {
    let_go(exchange);
    if (!charge(exchange, size)) {
        refuse_hoarding(exchange);
        return;
    }
    set_response(exchange, status, type,
                 MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_MUST_COPY));
}

void hs_exchange_reply_json(hs_exchange *exchange, unsigned status, json_object *value) {
    HS_AUTO_FREE char *text = hs_json_text(value, false);
    hs_exchange_reply(exchange, status, "application/json", text, strlen(text));
}

/* The cause of an internal error may name the server's files, so it goes to the log instead. */
void hs_exchange_fail(hs_exchange *exchange, const hs_view_error *error) {
    HS_AUTO_FREE char *line = hs_text_line(error->message);
    if (error->status == 500)
        (void)fprintf(stderr, "gateway: internal error: %s\n", line);
    if (error->retry_after_secs) {
        HS_AUTO_FREE char *secs = hs_format("%u", error->retry_after_secs);
        hs_exchange_set_header(exchange, "Retry-After", secs);
    }
    HS_AUTO_VALUE json_object *reply = hs_new_object();
    hs_set_text(reply, "error", error->status == 500 ? "internal error" : line);
    hs_set_text(reply, "code", error->code);
    hs_exchange_reply_json(exchange, error->status, reply);
}

void hs_exchange_refuse(hs_exchange *exchange, unsigned status, const char *code, const char *format, ...) {
    hs_view_error error = {.status = status, .code = code};
    va_list args;
    va_start(args, format);
    (void)vsnprintf(error.message, sizeof error.message, format, args);
    va_end(args);
    hs_exchange_fail(exchange, &error);
}

void hs_exchange_refuse_method(hs_exchange *exchange, const char *allowed) {
    hs_exchange_set_header(exchange, "Allow", allowed);
    hs_exchange_refuse(exchange, 405, "bad_method", "this path takes only %s", allowed);
}

bool hs_exchange_require_get(hs_exchange *exchange) {
    bool is_get = hs_text_is(exchange->method, "GET") || hs_text_is(exchange->method, "HEAD");
    if (!is_get)
        hs_exchange_refuse_method(exchange, "GET, HEAD");
    return is_get;
}

static ssize_t read_stream(void *context, uint64_t position, char *bytes, size_t room) {
    hs_exchange *exchange = context;
    if (exchange->dropped)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t size = HS_MIN(room, hs_exchange_backlog(exchange));
    if (size == 0 && exchange->stream_ended)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (size == 0) {
        arrfree(exchange->unsent);
        exchange->taken = 0;
        hs_exchange_suspend(exchange);
        return 0;
    }
    memcpy(bytes, exchange->unsent + exchange->taken, size);
    exchange->taken += size;
    return (ssize_t)size;
}

/* Streams may take half of the connections, and one client half of those, so requests always get in. */
bool hs_exchange_may_stream(const hs_exchange *exchange) {
    hs_http *http = exchange->http;
    uint64_t most = (http->setup.options->max_connections + 1) / 2;
    return http->streams < most && hmget(http->client_streams, exchange->client) < (most + 1) / 2;
}

bool hs_exchange_open_stream(hs_exchange *exchange, const char *type) {
    hs_http *http = exchange->http;
    if (!hs_exchange_may_stream(exchange)) {
        hs_exchange_fail(exchange, &(hs_view_error){429, "too_many_streams", 5, "too many streams are open"});
        return false;
    }
    count_stream(exchange, 1);
    exchange->is_stream = true;
    if (hs_text_is(type, "text/event-stream")) {
        exchange->heartbeat = ":\n\n";
        exchange->heartbeat_size = strlen(exchange->heartbeat);
    }
    exchange->written_at = ev_now(http->loop);
    hs_exchange_set_header(exchange, "X-Accel-Buffering", "no");
    set_response(
        exchange, 200, type,
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES, read_stream, exchange, NULL));
    /* Otherwise libmicrohttpd sends the last chunk even where no body may be. */
    if (hs_text_is(exchange->method, "HEAD"))
        (void)MHD_set_response_options(exchange->response, MHD_RF_HTTP_VERSION_1_0_ONLY, MHD_RO_END);
    return true;
}

size_t hs_exchange_backlog(const hs_exchange *exchange) {
    return arrlenu(exchange->unsent) - exchange->taken;
}

void hs_exchange_write(hs_exchange *exchange, const void *bytes, size_t size) {
    if (hs_exchange_backlog(exchange) > HS_STREAM_BACKLOG_BYTES_MAX || !charge(exchange, size))
        hs_exchange_drop(exchange);
    if (exchange->dropped)
        return;
    if (exchange->taken > 0)
        arrdeln(exchange->unsent, 0, exchange->taken);
    exchange->taken = 0;
    HS_APPEND(exchange->unsent, bytes, size);
    exchange->written_at = ev_now(exchange->http->loop);
    hs_exchange_resume(exchange);
}

char *hs_event_text(uint64_t id, const char *name, json_object *data) {
    HS_AUTO_FREE char *text = hs_json_text(data, false);
    HS_AUTO_FREE char *id_line = id ? hs_format("id: %" PRIu64 "\n", id) : NULL;
    HS_AUTO_FREE char *name_line = name ? hs_format("event: %s\n", name) : NULL;
    return hs_format("%s%sdata: %s\n\n", id_line ?: "", name_line ?: "", text);
}

void hs_exchange_write_event(hs_exchange *exchange, uint64_t id, const char *name, json_object *data) {
    HS_AUTO_FREE char *event = hs_event_text(id, name, data);
    hs_exchange_write(exchange, event, strlen(event));
}

void hs_exchange_end_stream(hs_exchange *exchange) {
    let_go(exchange);
    exchange->stream_ended = true;
    hs_exchange_resume(exchange);
}
