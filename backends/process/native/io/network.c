/* SPDX-License-Identifier: Apache-2.0 */
/* Binds names, finds sockets by them, and remembers what could not be reached. */
#include "backends/process/native/io/network.h"

#include "backends/process/native/cluster/links.h"
#include "backends/process/native/cluster/state.h"
#include "backends/process/native/io/names.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

enum {
    PRIVILEGED_PORT_END = 1024,
    REFUSALS_MAX = 16,
};

/* The C library asks this cache before every look-up of a user or a host, and does without it. */
#define NAME_CACHE_PATH "/var/run/nscd/socket"

/* A refusal at a name that the guest itself has served is not the sandbox's doing. */
typedef struct hs_refusals {
    HS_VECTOR(hs_sockaddr) served;
    HS_VECTOR(hs_sockaddr) refused;
} hs_refusals;

static hs_refusals *refusals(void) {
    if (!hs_the_world->refusals)
        hs_the_world->refusals = HS_WORLD_NEW(hs_refusals);
    return hs_the_world->refusals;
}

static bool was_served(const hs_sockaddr *name) {
    HS_VECTOR_FOREACH(each, &refusals()->served)
        if (each->port == name->port && hs_sockaddr_same_path(each, name))
            return name->path_size > 0 || hs_ip_is_loopback(&name->ip);
    return false;
}

static int refuse(const hs_sockaddr *name, int error) {
    if (hs_machine_at(&name->ip))
        return error;
    if (refusals()->refused.count == REFUSALS_MAX)
        HS_VECTOR_REMOVE(&refusals()->refused, 0, 1);
    *HS_VECTOR_PUSH(HS_WORLD, &refusals()->refused) = *name;
    return error;
}

void hs_network_report(json_object *detail) {
    json_object *refused = hs_set(detail, "refused_connections", hs_new_array());
    HS_VECTOR_FOREACH(name, &refusals()->refused) {
        HS_AUTO_FREE char *text = hs_sockaddr_text(name);
        if (!was_served(name))
            hs_push(refused, hs_new_text(text));
    }
}

static int claim(hs_process *process, hs_socket *socket, hs_sockaddr *name) {
    if (name->path[0])
        return hs_socket_node_make(process, name->path, &socket->node_inode);
    if (hs_socket_is_internet(socket) && !hs_ip_is_any(&name->ip) && !hs_ip_is_loopback(&name->ip) &&
        hs_machine_at(&name->ip) != hs_here())
        return -EADDRNOTAVAIL;
    if (name->port == 0 && name->path_size == 0)
        return hs_names_pick(socket, name);
    if (hs_socket_is_internet(socket) && name->port < PRIVILEGED_PORT_END)
        return -EACCES;
    return hs_names_clash(socket, name) ? -EADDRINUSE : 0;
}

static int take_name(hs_process *process, hs_socket *socket, hs_sockaddr name) {
    int r = claim(process, socket, &name);
    if (r < 0)
        return r;
    socket->local = name;
    hs_names_enter(socket);
    return 0;
}

int hs_network_bind(hs_process *process, hs_socket *socket, const hs_sockaddr *name) {
    int r = take_name(process, socket, *name);
    if (hs_the_options.cluster && hs_socket_is_internet(socket) && socket->type == SOCK_DGRAM &&
        name->port != 0)
        hs_the_cluster()->may_serve_udp = true;
    hs_sockaddr served = socket->local;
    served.ip = in6addr_loopback;
    if (r == 0 && !was_served(&served))
        *HS_VECTOR_PUSH(HS_WORLD, &refusals()->served) = served;
    return r;
}

int hs_network_name_sender(hs_socket *socket) {
    bool needs_name =
        socket->family == AF_UNIX && !socket->is_bound && socket->options.values[HS_OPTION_PASS_CREDENTIALS];
    return needs_name ? take_name(NULL, socket, socket->local) : 0;
}

int hs_network_route(hs_socket *socket, hs_sockaddr *to) {
    if (hs_ip_is_any(&to->ip))
        to->ip = hs_ip_loopback_like(&to->ip);
    if (socket->family == AF_INET6 && hs_ip_is_v4(&to->ip) && socket->options.values[HS_OPTION_V6_ONLY])
        return -ENETUNREACH;
    if (!hs_ip_is_loopback(&to->ip) && !hs_machine_at(&to->ip))
        return refuse(to, -ENETUNREACH);
    if (hs_ip_is_loopback(&socket->local.ip) && hs_network_far_machine(to))
        return -EINVAL;
    return socket->is_bound ? 0 : take_name(NULL, socket, socket->local);
}

hs_sockaddr hs_network_source(const hs_socket *from, const hs_sockaddr *to) {
    hs_sockaddr source = from->local;
    if (hs_socket_is_internet(from) && hs_ip_is_any(&source.ip))
        source.ip =
            hs_ip_is_loopback(&to->ip) ? hs_ip_loopback_like(&to->ip) : hs_ip_from_v4(hs_here()->address);
    return source;
}

hs_machine *hs_network_far_machine(const hs_sockaddr *to) {
    hs_machine *machine = hs_machine_at(&to->ip);
    return machine == hs_here() ? NULL : machine;
}

int hs_network_find(hs_process *process, const hs_socket *from, const hs_sockaddr *to, hs_socket **ret) {
    if (from->family == AF_UNIX && (to->path_size == 0 || hs_text_is(to->path, NAME_CACHE_PATH)))
        return to->path_size == 0 ? -EINVAL : -ENOENT;
    uint64_t inode = 0;
    int r = to->path[0] ? hs_socket_node_find(process, to->path, &inode) : 0;
    if (r < 0)
        return r;
    hs_sockaddr source = hs_network_source(from, to);
    hs_socket *found = hs_names_find(from, &source, to, inode);
    if (!found)
        return refuse(to, -ECONNREFUSED);
    *ret = found;
    return found->type == from->type ? 0 : -EPROTOTYPE;
}
