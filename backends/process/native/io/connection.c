/* SPDX-License-Identifier: Apache-2.0 */
/* Changes the state of connected sockets, and wakes those who wait on them. */
#include "backends/process/native/io/connection.h"

#include "backends/process/native/io/names.h"
#include "backends/process/native/kernel/timer.h"

static void face(hs_socket *socket, hs_socket *peer) {
    socket->state = HS_SOCKET_CONNECTED;
    socket->peer = peer;
    socket->peer_pid = peer->pid;
    socket->remote = peer->local;
}

void hs_connection_join(hs_socket *first, hs_socket *second) {
    face(first, second);
    face(second, first);
}

void hs_connection_reset(hs_socket *socket, int error) {
    if (socket->state == HS_SOCKET_CONNECTED)
        hs_names_note_reset(socket);
    hs_timer_stop(&socket->knock);
    socket->state = HS_SOCKET_RESET;
    socket->error = error;
    socket->reads_ended = socket->writes_ended = true;
    hs_waitq_wake(&socket->queue, HS_CONNECTION_END_EVENTS);
}

void hs_connection_end(hs_socket *socket, bool reads, bool writes) {
    socket->reads_ended |= reads;
    socket->writes_ended |= writes;
    hs_waitq_wake(&socket->queue, HS_CONNECTION_END_EVENTS);
}

bool hs_connection_backlog_is_full(const hs_socket *listener) {
    return listener->unaccepted.count > listener->backlog;
}

hs_socket *hs_connection_admit(hs_socket *listener, const hs_sockaddr *to) {
    hs_socket *server = hs_socket_new(listener->file.ops, listener->family, listener->type, 0, listener->pid);
    server->options = listener->options;
    server->local = hs_socket_is_tcp(server) ? *to : listener->local;
    server->is_accepted = hs_socket_is_tcp(server);
    if (server->is_accepted)
        hs_names_enter(server);
    return *HS_VECTOR_PUSH(HS_WORLD, &listener->unaccepted) = server;
}

void hs_connection_announce(hs_socket *listener, hs_socket *client) {
    hs_waitq_wake(&listener->queue, POLLIN | POLLRDNORM);
    hs_waitq_wake(&client->queue, POLLOUT | POLLWRNORM);
}
