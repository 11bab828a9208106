/* SPDX-License-Identifier: Apache-2.0 */
/* UDP and Unix datagram sockets. A full receiver drops a UDP packet, and makes a Unix sender wait. */
#include "backends/process/native/io/datagram.h"

#include "backends/process/native/io/names.h"
#include "backends/process/native/io/network.h"
#include "backends/process/native/io/udp.h"

enum {
    UDP_BYTES_MAX = 65507,
    UDP6_BYTES_MAX = 65527,
};

/* A packet does not say which socket sent it, so only a receiver that takes from no other can tell. */
size_t hs_datagram_unsent(const hs_socket *socket) {
    return socket->peer && socket->peer->peer == socket ? hs_queue_charge(&socket->peer->inbox) : 0;
}

/* What a Unix socket has sent counts against its own buffer until it is read. */
static bool has_room_at(const hs_socket *sender, const hs_socket *receiver) {
    return !hs_socket_holds(receiver, sender->options.values[HS_OPTION_SEND_BUFFER]);
}

bool hs_datagram_has_room(const hs_socket *socket) {
    return !socket->peer || has_room_at(socket, socket->peer);
}

void hs_datagram_set_peer(hs_socket *socket, hs_socket *peer) {
    hs_socket *old = socket->peer;
    for (size_t i = 0; old && i < old->senders.count; i++)
        if (old->senders.items[i] == socket)
            HS_VECTOR_REMOVE(&old->senders, i, 1);
    socket->peer = peer;
    socket->state = peer ? HS_SOCKET_CONNECTED : HS_SOCKET_FRESH;
    if (!peer)
        return;
    socket->remote = peer->local;
    socket->peer_pid = peer->pid;
    *HS_VECTOR_PUSH(HS_WORLD, &peer->senders) = socket;
}

static void wake_senders(hs_socket *socket) {
    hs_waitq_wake(&socket->queue, 0);
    HS_VECTOR_FOREACH(sender, &socket->senders)
        hs_waitq_wake(&(*sender)->queue, POLLOUT | POLLWRNORM);
}

void hs_datagram_close(hs_socket *socket) {
    hs_datagram_set_peer(socket, NULL);
    wake_senders(socket);
    HS_VECTOR_FOREACH(sender, &socket->senders)
        (*sender)->peer = NULL;
    hs_arena_free(socket->senders.items);
}

/* It gives up what it got by connecting, and not by bind. */
static void disconnect_udp(hs_socket *socket) {
    socket->state = HS_SOCKET_FRESH;
    if (!socket->has_chosen_ip)
        socket->local.ip = hs_sockaddr_any(socket->family).ip;
    if (!socket->has_chosen_port) {
        hs_names_leave(socket);
        socket->local.port = 0;
    }
}

int hs_datagram_connect(hs_process *process, hs_socket *socket, const hs_sockaddr *to) {
    if (socket->family == AF_NETLINK)
        return 0;
    if (socket->family == AF_UNIX) {
        hs_socket *peer = NULL;
        int r = to ? hs_network_find(process, socket, to, &peer) : 0;
        if (r == 0)
            hs_datagram_set_peer(socket, peer);
        return r;
    }
    if (!to) {
        disconnect_udp(socket);
        return 0;
    }
    hs_sockaddr remote = *to;
    int r = hs_network_route(socket, &remote);
    if (r < 0)
        return r;
    socket->remote = remote;
    socket->local = hs_network_source(socket, &remote);
    socket->state = HS_SOCKET_CONNECTED;
    return 0;
}

static long deliver(hs_call *call, hs_socket *from, hs_socket *to, hs_sockaddr source, hs_message *message) {
    hs_packet *packet = hs_queue_take(&to->inbox, message->data, message->data->left);
    if (!packet)
        return -EFAULT;
    if (from->is_bound)
        packet->sender = memcpy(HS_WORLD_NEW(hs_sockaddr), &source, sizeof source);
    packet->sender_pid = call->thread->process->pid;
    packet->files = message->files;
    message->files = (hs_file_list){0};
    hs_waitq_wake(&to->queue, POLLIN | POLLRDNORM);
    return (long)packet->size;
}

static long send_unix(hs_call *call, hs_socket *socket, hs_message *message) {
    hs_socket *to = socket->peer;
    int r = hs_network_name_sender(socket);
    if (r == 0 && message->has_address)
        r = hs_network_find(call->thread->process, socket, &message->address, &to);
    if (r < 0)
        return r;
    if (!to) {
        r = socket->state == HS_SOCKET_CONNECTED ? -ECONNREFUSED : -ENOTCONN;
        socket->state = HS_SOCKET_FRESH;
        return r;
    }
    if (message->data->left > hs_socket_packet_bytes_max(socket))
        return -EMSGSIZE;
    if (to->reads_ended || (to->peer && to->peer != socket))
        return to->reads_ended ? -EPIPE : -EPERM;
    if (!has_room_at(socket, to))
        return hs_socket_wait(call, socket, message->flags, &to->queue, socket->options.send_timeout_ns,
                              "for room in a socket");
    return deliver(call, socket, to, socket->local, message);
}

static long send_udp(hs_call *call, hs_socket *socket, hs_message *message) {
    if (!message->has_address && socket->state != HS_SOCKET_CONNECTED)
        return -EDESTADDRREQ;
    hs_sockaddr name = message->has_address ? message->address : socket->remote;
    size_t size = message->data->left;
    int r = name.port == 0 ? -EINVAL : hs_network_route(socket, &name);
    if (r < 0 || size > (hs_ip_is_v4(&name.ip) ? UDP_BYTES_MAX : UDP6_BYTES_MAX))
        return r < 0 ? r : -EMSGSIZE;

    hs_sockaddr source = hs_network_source(socket, &name);
    struct hs_machine *far = hs_network_far_machine(&name);
    if (far)
        return hs_udp_send(far, &source, &name, message->data);
    hs_socket *to;
    r = hs_network_find(call->thread->process, socket, &name, &to);
    if (r == 0 && !hs_udp_is_full(to))
        return deliver(call, socket, to, source, message);
    if (r < 0)
        hs_udp_refuse(socket);
    return (long)size;
}

long hs_datagram_send(hs_call *call, hs_socket *socket, hs_message *message) {
    if (socket->error || socket->writes_ended)
        return hs_socket_take_error(socket) ?: -EPIPE;
    return socket->family == AF_UNIX ? send_unix(call, socket, message) : send_udp(call, socket, message);
}

long hs_datagram_take(hs_socket *socket, hs_message *message) {
    hs_packet *packet = socket->inbox.first;
    size_t size = packet->size, fitting = HS_MIN(size, message->data->left);
    bool copied = hs_cursor_put(message->data, packet->bytes, fitting) == (long)fitting;
    message->is_truncated = fitting < size;
    message->sender_pid = packet->sender_pid;
    message->has_address = packet->sender != NULL;
    if (packet->sender)
        message->address = *packet->sender;
    hs_packet_hand_files(packet, message->flags & MSG_PEEK, &message->files);
    if (!(message->flags & MSG_PEEK))
        hs_queue_drop_first(&socket->inbox);
    return !copied ? -EFAULT : (long)(message->flags & MSG_TRUNC ? size : fitting);
}

long hs_datagram_receive(hs_call *call, hs_socket *socket, hs_message *message) {
    if (socket->error)
        return hs_socket_take_error(socket);
    if (!socket->inbox.first) {
        long r = hs_socket_wait(call, socket, message->flags, &socket->queue,
                                socket->options.receive_timeout_ns, "for a datagram");
        return r == HS_BLOCKED && socket->reads_ended ? 0 : r;
    }
    bool may_be_awaited = socket->family == AF_UNIX && hs_socket_holds(socket, HS_SEND_BUFFER_BYTES_MIN);
    long r = hs_datagram_take(socket, message);
    if (may_be_awaited)
        wake_senders(socket);
    return r;
}
