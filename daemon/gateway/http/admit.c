/* SPDX-License-Identifier: Apache-2.0 */
/* Decides from a request's head who is calling, and whether to listen to the rest. */
#include "daemon/gateway/http/exchange.h"
#include "daemon/gateway/http/internal.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"
#include "protocol/control/workers.h"

#define CHALLENGE "Bearer realm=\"hairspring\""

enum {
    MINUTE_SECS = 60,
    HOUR_SECS = 3600,
    /* The stored tokens are believed for this long. A busy server reads them sooner, so that nobody waits. */
    TOKENS_GOOD_MS = 1000,
    TOKENS_REFRESH_MS = TOKENS_GOOD_MS / 2,
};

static bool is_proxy(const hs_http *http, const struct in6_addr *address) {
    HS_FOREACH(proxy, http->proxies)
        if (IN6_ARE_ADDR_EQUAL(proxy, address))
            return true;
    return false;
}

static enum MHD_Result keep_last_forwarded(void *found, enum MHD_ValueKind kind, const char *name,
                                           const char *value) {
    if (strcasecmp(name, "X-Forwarded-For") == 0)
        *(const char **)found = value;
    return MHD_YES;
}

/* Each proxy appends its own peer, so the list can be believed from the right for as long as it names
 * proxies. One IPv6 client commonly holds a whole /64. */
static hs_client_key client_address(const hs_exchange *exchange) {
    struct in6_addr address = hs_address_of(
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    const char *forwarded = NULL;
    (void)MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, keep_last_forwarded, &forwarded);
    HS_AUTO_FREE char *list = hs_format(",%s", forwarded ?: "");
    for (char *comma; is_proxy(exchange->http, &address) && (comma = strrchr(list, ',')); *comma = '\0')
        if (!hs_address_parse(comma + 1, &address))
            break;
    if (!IN6_IS_ADDR_V4MAPPED(&address))
        address.s6_addr32[2] = address.s6_addr32[3] = 0;
    return address;
}

static bool is_local_host(const char *host) {
    bool bracketed = host[0] == '[';
    HS_AUTO_FREE char *name = hs_strndup(host + bracketed, strcspn(host + bracketed, bracketed ? "]" : ":"));
    struct in6_addr address;
    return strcasecmp(name, "localhost") == 0 ||
           (hs_address_parse(name, &address) && hs_address_is_loopback(&address));
}

/* The scheme is not compared, since a proxy may have taken TLS off. */
bool hs_exchange_is_cross_origin(const hs_exchange *exchange) {
    const char *host = hs_exchange_header(exchange, "Host"), *origin = hs_exchange_header(exchange, "Origin");
    if (!origin)
        return false;
    const char *its_host = hs_text_after(origin, "http://") ?: hs_text_after(origin, "https://");
    return !host || !its_host || strcasecmp(its_host, host) != 0;
}

/* With no token to ask for, this is all that keeps a web page from using the server through a browser. */
static bool is_foreign(const hs_exchange *exchange) {
    const char *host = hs_exchange_header(exchange, "Host"), *origin = hs_exchange_header(exchange, "Origin");
    if (!host || !is_local_host(host))
        return true;
    const char *scheme = exchange->http->setup.tls_cert ? "https://" : "http://";
    return origin && strcasecmp(hs_text_after(origin, scheme) ?: "", host) != 0;
}

static bool is_open(const hs_http *http) {
    return !http->setup.needs_tokens && !http->tokens.ever_had_any;
}

static const char *bearer_token(const hs_exchange *exchange) {
    static const char scheme[] = "Bearer ";
    const char *header = hs_exchange_header(exchange, "Authorization");
    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return NULL;
    header += strlen(scheme);
    return header + strspn(header, " ");
}

/* Returns whether the request has a token that is known, and only then sets *ret_key. */
static bool identify(const hs_exchange *exchange, hs_caller *ret, hs_client_key *ret_key) {
    const char *token = bearer_token(exchange);
    *ret =
        is_open(exchange->http) ? (hs_caller){HS_ROLE_ADMIN, .open_mode = true} : (hs_caller){HS_ROLE_NONE};
    return token && hs_tokens_match(&exchange->http->tokens, token, ret, ret_key);
}

/* Returns why it is one too many, or NULL. Hundreds of workers may share a token, and the server sets their
 * pace, so only their registrations are counted. */
static const hs_view_error *count_request(const hs_exchange *exchange) {
    static const hs_view_error requests = {429, "rate_limited", MINUTE_SECS,
                                           "too many requests in this minute"};
    static const hs_view_error registrations = {
        429, "rate_limited", HOUR_SECS,
        "too many workers have registered in this hour; the server's --register-limit allows more"};
    hs_http *http = exchange->http;
    const hs_gateway_options *options = http->setup.options;
    const char *call = hs_text_after(exchange->path, HS_WORKER_PATH);
    ev_tstamp now = ev_now(http->loop);
    if (!call || exchange->caller.role < HS_ROLE_RUN)
        return hs_rate_allows(&http->rate, exchange->client, options->rate_limit, MINUTE_SECS, now)
                   ? NULL
                   : &requests;
    if (hs_text_is(call, "register") &&
        !hs_rate_allows(&http->registrations, exchange->client, options->register_limit, HOUR_SECS, now))
        return &registrations;
    return NULL;
}

static void decide(hs_exchange *exchange, bool is_known) {
    hs_http *http = exchange->http;
    const hs_view_error *excess;
    if (!is_known)
        exchange->client = client_address(exchange);

    if (is_open(http) && is_foreign(exchange)) {
        hs_exchange_refuse(exchange, 403, "forbidden",
                           "a server with no tokens answers only to localhost, and to no other origin");
    } else if ((excess = count_request(exchange))) {
        hs_exchange_fail(exchange, excess);
    } else if (exchange->caller.role < exchange->mount->role) {
        hs_exchange_set_header(exchange, "WWW-Authenticate",
                               bearer_token(exchange) ? CHALLENGE ", error=\"invalid_token\"" : CHALLENGE);
        hs_exchange_refuse(exchange, 401, "unauthorized", "%s",
                           bearer_token(exchange) ? "the token is not valid"
                                                  : "send a token, as Authorization: Bearer TOKEN");
    }
    exchange->phase = HS_EXCHANGE_ADMITTED;
    hs_exchange_resume(exchange);
}

static void drop_revoked(hs_http *http) {
    HS_FOREACH(exchange, http->exchanges) {
        hs_caller now;
        (void)identify(*exchange, &now, &(hs_client_key){0});
        if ((*exchange)->phase != HS_EXCHANGE_ADMITTING && now.role < (*exchange)->caller.role)
            hs_exchange_drop(*exchange);
    }
}

static void keep_stored(hs_http *http, json_object *stored) {
    hs_tokens *tokens = &http->tokens;
    tokens->good_until_ms = tokens->asked_at_ms + TOKENS_GOOD_MS;
    if (json_object_equal(stored, tokens->stored))
        return;
    bool was_open = is_open(http);
    json_object_put(tokens->stored);
    tokens->stored = json_object_get(stored);
    hs_tokens_load(tokens, http->setup.tokens, stored);
    if (was_open && !is_open(http))
        http->setup.found_tokens();
    drop_revoked(http);
}

static void read_stored(hs_http *http);

static void on_stored(void *context, json_object *result, const hs_error *err) {
    hs_http *http = context;
    http->tokens.asked = 0;
    if (!err)
        keep_stored(http, hs_get(result, "tokens"));
    bool is_wanted_again = false;
    HS_FOREACH(each, http->exchanges) {
        hs_exchange *exchange = *each;
        if (exchange->phase != HS_EXCHANGE_ADMITTING || exchange->status)
            continue;
        if (err)
            hs_exchange_fail(exchange,
                             &(hs_view_error){503, "unavailable", 1, "the daemon cannot read its store"});
        else if (exchange->awaited_read > http->tokens.reads)
            is_wanted_again = true;
        else
            decide(exchange, identify(exchange, &exchange->caller, &exchange->client));
    }
    if (is_wanted_again)
        read_stored(http);
}

static void read_stored(hs_http *http) {
    static const hs_upstream_events events = {on_stored};
    hs_tokens *tokens = &http->tokens;
    if (tokens->asked)
        return;
    tokens->reads++;
    tokens->asked_at_ms = hs_clock_monotonic_ms();
    hs_error err;
    if (hs_upstream_call(http->setup.views->upstream, HS_METHOD_TOKENS_LIST, NULL, &events, http,
                         &tokens->asked, &err) < 0)
        on_stored(http, NULL, &err);
}

void hs_admit_refresh(hs_http *http) {
    if (hs_clock_monotonic_ms() >= http->tokens.asked_at_ms + TOKENS_REFRESH_MS)
        read_stored(http);
}

/* A token that is not known may have been added just now. */
void hs_admit(hs_exchange *exchange) {
    hs_http *http = exchange->http;
    bool is_known = identify(exchange, &exchange->caller, &exchange->client);
    if (hs_clock_monotonic_ms() < http->tokens.good_until_ms && (is_known || !bearer_token(exchange))) {
        decide(exchange, is_known);
        hs_admit_refresh(http);
    } else {
        exchange->awaited_read = http->tokens.reads + 1;
        read_stored(http);
    }
}

void hs_admit_done(hs_http *http) {
    hs_upstream_abandon(http->setup.views->upstream, http->tokens.asked);
    arrfree(http->tokens.known);
    json_object_put(http->tokens.stored);
    arrfree(http->proxies);
    hmfree(http->rate.counts);
    hmfree(http->registrations.counts);
}
