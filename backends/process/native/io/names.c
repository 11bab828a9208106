/* SPDX-License-Identifier: Apache-2.0 */
/* Which names clash, and which socket a packet is for. */
#include "backends/process/native/io/names.h"

#include <stdio.h>

#include "backends/process/native/cluster/links.h"

enum {
    FREE_PORT_FIRST = 32768,
    FREE_PORT_COUNT = 28232,
    AUTOMATIC_NAME_BYTES = 6,
};

/* Linux's TCP_TIMEWAIT_LEN. */
#define LINGER_NS (60 * HS_NS_PER_SECOND)

typedef struct hs_network {
    LIST_HEAD(, hs_socket) bound;
    LIST_HEAD(, hs_socket) lingering; /* one stand-in for each name */
    unsigned next_name;
} hs_network;

static hs_network *network(void) {
    if (!hs_here()->network)
        hs_here()->network = HS_WORLD_NEW(hs_network);
    return hs_here()->network;
}

/* Whether a socket that is bound to own gets what is sent to ip. */
static bool covers(const hs_socket *socket, const struct in6_addr *own, const struct in6_addr *ip) {
    if (!hs_ip_is_any(own))
        return IN6_ARE_ADDR_EQUAL(own, ip);
    return hs_ip_is_v4(own) ? hs_ip_is_v4(ip)
                            : !hs_ip_is_v4(ip) || !socket->options.values[HS_OPTION_V6_ONLY];
}

static bool same_space(const hs_socket *a, const hs_socket *b) {
    return a->type == b->type &&
           (a->family == b->family || (hs_socket_is_internet(a) && hs_socket_is_internet(b)));
}

static bool both_set(const hs_socket *a, const hs_socket *b, hs_socket_option option) {
    return a->options.values[option] && b->options.values[option];
}

static bool overlaps(const hs_socket *socket, const hs_sockaddr *name, const hs_socket *other) {
    if (!same_space(socket, other) || other->local.port != name->port)
        return false;
    if (socket->family == AF_UNIX)
        return hs_sockaddr_same_path(name, &other->local);
    return covers(socket, &name->ip, &other->local.ip) || covers(other, &other->local.ip, &name->ip);
}

static bool excludes(const hs_socket *other, const hs_socket *socket, const hs_sockaddr *name,
                     bool may_share) {
    if (other == socket || !overlaps(socket, name, other))
        return false;
    bool shares = both_set(socket, other, HS_OPTION_REUSE_PORT) ||
                  (both_set(socket, other, HS_OPTION_REUSE_ADDRESS) && other->state != HS_SOCKET_LISTENING);
    return !may_share || !shares || !hs_socket_is_internet(socket);
}

static bool is_taken(const hs_socket *socket, const hs_sockaddr *name, bool may_share) {
    const hs_socket *other;
    LIST_FOREACH(other, &network()->bound, link)
        if (excludes(other, socket, name, may_share))
            return true;
    LIST_FOREACH(other, &network()->lingering, link)
        if (other->lingers_until_ns > hs_the_world->now_ns && excludes(other, socket, name, may_share))
            return true;
    return false;
}

/* Drops the stand-in for this name, and those whose time is up; or with no name, all. */
static void stop_lingering(hs_machine *machine, const hs_sockaddr *name) {
    hs_socket *each = machine->network ? LIST_FIRST(&machine->network->lingering) : NULL;
    for (hs_socket *next; each; each = next) {
        next = LIST_NEXT(each, link);
        if (!name || each->lingers_until_ns <= hs_the_world->now_ns ||
            (each->local.port == name->port && IN6_ARE_ADDR_EQUAL(&each->local.ip, &name->ip))) {
            LIST_REMOVE(each, link);
            hs_arena_free(each);
        }
    }
}

void hs_names_linger(const hs_socket *socket) {
    stop_lingering(hs_here(), &socket->local);
    hs_socket *stand_in = HS_WORLD_NEW(hs_socket);
    *stand_in = (hs_socket){.family = socket->family,
                            .type = socket->type,
                            .options = socket->options,
                            .local = socket->local,
                            .lingers_until_ns = hs_the_world->now_ns + LINGER_NS};
    LIST_INSERT_HEAD(&network()->lingering, stand_in, link);
}

void hs_names_note_reset(const hs_socket *socket) {
    const hs_sockaddr *served = socket->is_accepted ? &socket->local : &socket->remote;
    stop_lingering(hs_machine_at(&served->ip) ?: hs_here(), served);
}

void hs_names_lose_power(hs_machine *machine) {
    stop_lingering(machine, NULL);
}

bool hs_names_clash(const hs_socket *socket, const hs_sockaddr *name) {
    return is_taken(socket, name, true);
}

int hs_names_pick(const hs_socket *socket, hs_sockaddr *name) {
    for (int tries = 0; tries < FREE_PORT_COUNT; tries++) {
        unsigned number = network()->next_name++ % FREE_PORT_COUNT;
        if (socket->family == AF_UNIX) {
            name->path_size = AUTOMATIC_NAME_BYTES;
            snprintf(name->path + 1, AUTOMATIC_NAME_BYTES, "%05x", number);
        } else {
            name->port = (uint16_t)(FREE_PORT_FIRST + number);
        }
        if (!is_taken(socket, name, false))
            return 0;
    }
    return -EADDRINUSE;
}

void hs_names_enter(hs_socket *socket) {
    socket->is_bound = true;
    LIST_INSERT_HEAD(&network()->bound, socket, link);
}

void hs_names_leave(hs_socket *socket) {
    if (socket->is_bound)
        LIST_REMOVE(socket, link);
    socket->is_bound = false;
}

static bool is_remote_of(const hs_socket *socket, const hs_sockaddr *source) {
    return socket->remote.port == source->port &&
           (hs_ip_is_loopback(&source->ip) ? hs_ip_is_loopback(&socket->remote.ip)
                                           : IN6_ARE_ADDR_EQUAL(&socket->remote.ip, &source->ip));
}

/* 0 if socket does not take what from sends to this name; the better the match, the higher. */
static int fit(const hs_socket *socket, const hs_socket *from, const hs_sockaddr *source,
               const hs_sockaddr *to, uint64_t inode) {
    if (inode)
        return socket->node_inode == inode;
    if (!same_space(socket, from) || socket->local.port != to->port)
        return 0;
    if (from->family == AF_UNIX)
        return hs_sockaddr_same_path(&socket->local, to);
    if (!covers(socket, &socket->local.ip, &to->ip))
        return 0;
    if (socket->state == HS_SOCKET_CONNECTED)
        return socket->type == SOCK_DGRAM && is_remote_of(socket, source) ? 3 : 0;
    if (socket->type == SOCK_STREAM && socket->state != HS_SOCKET_LISTENING)
        return 0;
    return hs_ip_is_any(&socket->local.ip) ? 1 : 2;
}

/* Sockets that share a port with SO_REUSEPORT divide the senders among them. */
static bool wins_tie(const hs_socket *socket, const hs_socket *best, const hs_sockaddr *source) {
    return best && both_set(socket, best, HS_OPTION_REUSE_PORT) &&
           hs_mix(hs_fold(source->port, socket->file.inode)) >
               hs_mix(hs_fold(source->port, best->file.inode));
}

hs_socket *hs_names_find(const hs_socket *from, const hs_sockaddr *source, const hs_sockaddr *to,
                         uint64_t inode) {
    int best_score = 0;
    hs_socket *socket, *best = NULL;
    LIST_FOREACH(socket, &network()->bound, link) {
        int score = fit(socket, from, source, to, inode);
        if (score > best_score || (score == best_score && wins_tie(socket, best, source))) {
            best_score = score;
            best = socket;
        }
    }
    return best;
}

hs_socket *hs_names_receiver(const hs_socket *from, const hs_sockaddr *source, const hs_sockaddr *to) {
    return hs_names_find(from, source, to, 0);
}
