/* SPDX-License-Identifier: Apache-2.0 */
/* What the three registers share: their messages, their clients, and what must hold.
 * The servers are the first actors. Each client puts a value of its own, and then gets from the next server.
 */
#pragma once

#include "forms.h"

enum {
    SERVERS_MAX = 7,
    CLIENTS_MAX = 16,
    NO_VALUE = 0
};

static int64_t servers; /* each model has a default of its own */
static int64_t clients = 2, network = HS_NETWORK_UNORDERED;

/* Orders ballots and writes. No two servers make the same one. */
typedef struct stamp {
    int64_t round, server;
} stamp;

static inline bool is_before(stamp a, stamp b) {
    return a.round != b.round ? a.round < b.round : a.server < b.server;
}

/* What a client asked for. */
typedef struct request {
    int64_t client, id, value;
} request;

typedef struct message {
    int64_t kind;
    request request;
    stamp stamp, earlier;
} message;

enum {
    PUT,
    PUT_OK,
    GET,
    GET_OK,
    FIRST_PEER_KIND
};

#define STAMP(name) FIELD(name.round), FIELD(name.server) /* NOLINT(bugprone-macro-parentheses) */
#define CLIENT_FORMS                                                                                         \
    [PUT] = {"Put(request #, value #)", {FIELD(request.id), FIELD(request.value)}},                          \
    [PUT_OK] = {"PutOk(request #)", {FIELD(request.id)}}, [GET] = {"Get(request #)", {FIELD(request.id)}},   \
    [GET_OK] = {"GetOk(request #, value #)", {FIELD(request.id), FIELD(request.value)}}

/* ---- For servers ---- */

static inline void tell(hs_actor *self, hs_actor_id to, message m) {
    hs_actor_send(self, to, &m);
}

static inline void tell_peers(hs_actor *self, message m) {
    for (hs_actor_id peer = 0; peer < (hs_actor_id)servers; peer++)
        if (peer != self->id)
            tell(self, peer, m);
}

/* On a real network, anyone can send anything. */
static inline bool is_forged(hs_actor_id from, const message *m) {
    return m->kind >= FIRST_PEER_KIND && from >= (hs_actor_id)servers;
}

/* A set of servers has a bit for each. Only the member that makes it a majority counts, so that acts once. */
static inline bool completes_quorum(uint64_t *set, hs_actor_id member) {
    uint64_t before = *set;
    *set |= UINT64_C(1) << member;
    return *set != before && __builtin_popcountll(*set) == servers / 2 + 1;
}

/* ---- The client ---- */

typedef struct client {
    enum {
        PUTTING,
        GETTING,
        DONE
    } stage;
} client;

static void start_client(hs_actor *self) {
    int64_t me = (int64_t)self->id, value = me - servers + 1;
    hs_actor_invoke(self, "write", HS_ACTOR_NIL, value);
    tell(self, me % servers, (message){PUT, {.id = me, .value = value}});
}

static void receive_reply(hs_actor *self, hs_actor_id from, const void *reply) {
    client *c = self->state;
    const message *m = reply;
    int64_t me = (int64_t)self->id;
    if (c->stage == PUTTING && m->kind == PUT_OK && m->request.id == me) {
        c->stage = GETTING;
        hs_actor_ok(self, HS_ACTOR_NIL);
        hs_actor_invoke(self, "read", HS_ACTOR_NIL, HS_ACTOR_NIL);
        tell(self, (me + 1) % servers, (message){GET, {.id = 2 * me}});
    } else if (c->stage == GETTING && m->kind == GET_OK && m->request.id == 2 * me) {
        c->stage = DONE;
        hs_actor_ok(self, m->request.value == NO_VALUE ? HS_ACTOR_NIL : m->request.value);
    }
}

static void client_label(const void *state, char *text, size_t size) {
    static const char *const stages[] = {"putting", "getting", "done"};
    snprintf(text, size, "%s", stages[((const client *)state)->stage]);
}

/* ---- The system ---- */

static const char *configure_register(hs_model *model, hs_actor_role server) {
    server.name = "server";
    server.count = servers;
    const hs_actors actors = {
        .version = HS_ACTORS_VERSION,
        .message_size = sizeof(message),
        .roles = {server,
                  {"client", clients, sizeof(client), .start = start_client, .receive = receive_reply,
                   .state_label = client_label}},
        .network = (hs_network)network,
        .history_model = "register",
        .message_label = message_label,
        .encode = write_message,
        .decode = read_message,
    };
    return hs_actors_configure(model, &actors);
}

static bool a_get_finds_a_value(const void *state) {
    const message *m;
    for (int64_t to = servers; to < servers + clients; to++)
        for (size_t i = 0; (m = hs_actors_deliverable(state, to, i, NULL)); i++)
            if (m->kind == GET_OK && m->request.value != NO_VALUE)
                return true;
    return false;
}

static const char *const network_names[] = HS_NETWORK_NAMES;

/* clang-format off */
#define REGISTER_MODEL(configure_function)                                                                   \
    {                                                                                                        \
        .version = HS_MODEL_VERSION,                                                                         \
        .configure = (configure_function),                                                                   \
        .properties = {                                                                                      \
            {"the history is linearizable", hs_actors_consistent, HS_ALWAYS},                                \
            {"a get finds a value", a_get_finds_a_value, HS_SOMETIMES},                                      \
        },                                                                                                   \
        .parameters = {                                                                                      \
            {"clients", &clients, 0, CLIENTS_MAX, NULL, "how many clients put and then get"},                \
            {"servers", &servers, 1, SERVERS_MAX, NULL, "how many servers hold the register"},               \
            {"network", &network, 0, HS_NETWORK_ORDERED, network_names, "how messages may arrive"},          \
        },                                                                                                   \
    }
/* clang-format on */
