/* SPDX-License-Identifier: Apache-2.0 */
/* What the HTTP server's files share. */
#pragma once

#include <microhttpd.h>

#include "daemon/gateway/address.h"
#include "daemon/gateway/http/setup.h"

typedef struct hs_http hs_http;
typedef struct hs_exchange hs_exchange;

/* Whom limits are counted against: the start of a token's hash, or an address. */
typedef struct in6_addr hs_client_key;

typedef struct hs_client_count {
    hs_client_key key;
    uint64_t value;
} hs_client_count;

typedef struct hs_rate {
    hs_client_count *counts; /* a map */
    ev_tstamp since;
} hs_rate;

typedef struct hs_tokens {
    struct hs_token *known; /* an array */
    bool ever_had_any;

    /* Any daemon on the store may change the stored ones, so they are read again and again. */
    json_object *stored;
    uint64_t reads; /* that have been asked for */
    uint64_t asked; /* the upstream call of the last, if it is under way */
    uint64_t asked_at_ms;
    uint64_t good_until_ms;
} hs_tokens;

enum {
    HS_DURATION_BUCKETS = 10
};

typedef struct hs_tally {
    uint64_t replies[600];                   /* by status */
    uint64_t durations[HS_DURATION_BUCKETS]; /* the last has no upper bound */
    double total_secs;
} hs_tally;

struct hs_http {
    hs_http_setup setup;
    struct ev_loop *loop;
    struct MHD_Daemon *daemon;
    ev_io ready;
    ev_timer due;
    ev_timer woken; /* never started, only fed */

    struct in6_addr *proxies; /* an array */
    hs_tokens tokens;
    hs_rate rate;
    hs_rate registrations;
    hs_exchange **exchanges;         /* an array */
    hs_client_count *client_streams; /* a map */
    hs_client_count *client_bytes;   /* a map */
    struct hs_peer **peers;          /* an array of the connections that count towards the limit */
    struct hs_lingerer **lingerers;  /* an array, oldest first */
    struct hs_relayed **relayed;     /* an array */
    struct hs_feed **feeds;          /* an array */
    struct hs_cached *cache;         /* a map */

    char *openapi; /* once it has been asked for */

    uint64_t streams;
    hs_tally tally;
};

typedef enum hs_exchange_phase {
    HS_EXCHANGE_ADMITTING, /* until the caller is known */
    HS_EXCHANGE_ADMITTED,
    HS_EXCHANGE_RECEIVING,
    HS_EXCHANGE_HANDLED,
} hs_exchange_phase;

struct hs_exchange {
    hs_http *http;
    size_t index; /* in http->exchanges */
    struct MHD_Connection *connection;
    const char *method, *path;
    const struct hs_mount *mount; /* once its head is found sound */
    hs_exchange_phase phase;
    ev_tstamp arrived_at;
    hs_caller caller;
    hs_client_key client;
    uint64_t awaited_read; /* of the stored tokens, while it is being admitted */
    char *body;            /* an array */
    uint64_t charged_bytes;

    void (*gone)(void *context); /* while a handler holds it */
    void *context;
    ev_timer check; /* while it is held */
    bool suspended, dropped;

    hs_pair *headers;
    unsigned status;               /* 0 until there is a reply */
    struct MHD_Response *response; /* until libmicrohttpd has it */

    bool is_stream, stream_ended;
    const char *heartbeat; /* what is written when a stream is quiet, if anything */
    size_t heartbeat_size;
    char *unsent; /* an array, of which the client has taken the first bytes */
    size_t taken;
    ev_tstamp written_at;
};

/* Has libmicrohttpd look at its connections before the loop next waits. */
static inline void hs_http_wake(hs_http *http) {
    ev_feed_event(http->loop, &http->woken, EV_TIMER);
}

static inline int hs_socket_of(struct MHD_Connection *connection) {
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

/* head.c */

/* Trims the headers' values. Returns why the head is malformed, or NULL. */
const char *hs_head_settle(struct MHD_Connection *connection, const char *version);
/* The path within a request's target, which may be a whole URL. */
const char *hs_head_path(const char *target);

/* linger.c */

/* For a socket that is about to be closed. */
void hs_linger(hs_http *http, int fd);
void hs_linger_done(hs_http *http);

/* exchange.c */

hs_exchange *hs_exchange_new(hs_http *http, struct MHD_Connection *connection, const char *method,
                             const char *path);
void hs_exchange_free(hs_exchange *exchange);
void hs_exchange_suspend(hs_exchange *exchange);
void hs_exchange_resume(hs_exchange *exchange);
/* Keeps a piece of the body, or refuses the request. */
void hs_exchange_receive(hs_exchange *exchange, const char *bytes, size_t size);
void hs_exchange_refuse_size(hs_exchange *exchange);
/* Refuses any method but GET and HEAD, and says whether the handler may go on. */
bool hs_exchange_require_get(hs_exchange *exchange);
/* As hs_exchange_write_event writes it. The caller frees it. */
char *hs_event_text(uint64_t id, const char *name, json_object *data);
/* Has the connection closed, with whatever is unsent. */
void hs_exchange_drop(hs_exchange *exchange);

/* admit.c: finds the caller, and refuses the request or moves it to HS_EXCHANGE_ADMITTED, now or later */

void hs_admit(hs_exchange *exchange);
/* Reads the stored tokens again if that is due. A caller whose token has gone is dropped. */
void hs_admit_refresh(hs_http *http);
void hs_admit_done(hs_http *http);

/* tokens.c */

void hs_tokens_load(hs_tokens *tokens, json_object *configured, json_object *stored);
/* Takes the same time whichever token matches, and wherever the others differ. */
bool hs_tokens_match(const hs_tokens *tokens, const char *text, hs_caller *ret, hs_client_key *ret_key);

/* rate.c */

/* Counts a request, and says whether it is within this window's limit. */
bool hs_rate_allows(hs_rate *rate, hs_client_key client, uint64_t limit, ev_tstamp window_secs,
                    ev_tstamp now);

/* tally.c */

extern const double hs_bucket_secs[HS_DURATION_BUCKETS]; /* their upper bounds */
void hs_tally_count(hs_tally *tally, unsigned status, ev_tstamp secs);

/* cache.c */

void hs_cache_keep(hs_http *http, const char *path, json_object *reply);
/* The reply's text, or NULL if there is no fresh one. */
const char *hs_cache_find(hs_http *http, const char *path);
/* For whenever a caller may have learned of a change by another route. */
void hs_cache_forget(hs_http *http);

/* mounts.c */

typedef struct hs_mount {
    const char *path; /* one that ends in a slash stands for all below it */
    hs_role role;     /* the least that any request needs */
    void (*serve)(hs_exchange *exchange);
} hs_mount;

const hs_mount *hs_mount_find(const char *path);

/* The handlers, each in the file of its name */

void hs_rest_serve(hs_exchange *exchange);
void hs_control_serve(hs_exchange *exchange);
void hs_mcp_serve(hs_exchange *exchange);
void hs_metrics_serve(hs_exchange *exchange);
void hs_openapi_serve(hs_exchange *exchange);
void hs_files_serve(hs_exchange *exchange);
/* page is the first reply of the view list_events to params. */
void hs_events_serve(hs_exchange *exchange, json_object *params, json_object *page);
void hs_events_done(hs_http *http);
