/* SPDX-License-Identifier: Apache-2.0 */
/* How connections begin and end. Within a machine a TCP handshake takes no time, unless the backlog is full.
 */
#include "backends/process/native/io/connection_calls.h"

#include "backends/process/native/io/connection.h"
#include "backends/process/native/io/datagram.h"
#include "backends/process/native/io/names.h"
#include "backends/process/native/io/network.h"
#include "backends/process/native/io/tcp.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/timer.h"

enum {
    BACKLOG_MAX = 4096,
    KNOCK_DOUBLINGS_MAX = 6,
    KNOCK_SLACK_SHARE = 8,
};

/* It is about to send its FIN. */
static void note_finish(const hs_socket *socket) {
    if (socket->is_accepted && socket->state == HS_SOCKET_CONNECTED && !socket->reads_ended &&
        !socket->writes_ended)
        hs_names_linger(socket);
}

/* The sockets that were never accepted reset their clients. */
static void drop_unaccepted(hs_socket *listener) {
    HS_VECTOR_FOREACH(each, &listener->unaccepted) {
        (*each)->options.linger = (struct linger){.l_onoff = 1};
        if ((*each)->peer && listener->family == AF_UNIX)
            (*each)->peer->error = ECONNRESET;
        hs_file_unref(&(*each)->file);
    }
    hs_arena_free(HS_TAKE(listener->unaccepted.items));
    listener->unaccepted.count = 0;
}

void hs_connection_close(hs_socket *socket) {
    drop_unaccepted(socket);
    bool loses_data = socket->inbox.first != NULL;
    bool aborts = socket->options.linger.l_onoff && socket->options.linger.l_linger == 0;
    hs_timer_stop(&socket->knock);
    if (!loses_data && !aborts)
        note_finish(socket);
    else if (hs_socket_is_tcp(socket) && socket->state == HS_SOCKET_CONNECTED)
        hs_names_note_reset(socket);
    if (socket->endpoint)
        hs_tcp_close(socket, loses_data || aborts);
    hs_socket *peer = socket->peer;
    if (!peer)
        return;
    peer->peer = NULL;
    if (hs_socket_is_tcp(socket) && (loses_data || aborts)) {
        hs_connection_reset(peer, peer->reads_ended ? EPIPE : ECONNRESET);
        return;
    }
    peer->reads_ended = true;
    peer->writes_ended |= socket->family == AF_UNIX;
    if (loses_data)
        peer->error = ECONNRESET;
    hs_waitq_wake(&peer->queue, HS_CONNECTION_END_EVENTS);
}

long hs_sys_listen(hs_call *call) {
    hs_socket *socket;
    int r = hs_socket_hold(call, &socket);
    if (r < 0 || socket->type == SOCK_DGRAM)
        return r < 0 ? r : -EOPNOTSUPP;
    if (socket->state > HS_SOCKET_LISTENING || (socket->family == AF_UNIX && !socket->is_bound))
        return -EINVAL;
    if (!socket->is_bound && (r = hs_network_bind(call->thread->process, socket, &socket->local)) < 0)
        return r;
    if (hs_socket_is_tcp(socket) && socket->state == HS_SOCKET_FRESH &&
        hs_names_clash(socket, &socket->local))
        return -EADDRINUSE;
    socket->state = HS_SOCKET_LISTENING;
    socket->pid = call->thread->process->pid;
    socket->backlog = HS_MIN((unsigned)call->args[1], (unsigned)BACKLOG_MAX);
    return 0;
}

static void establish(hs_socket *client, hs_socket *listener, const hs_sockaddr *to) {
    hs_socket *server = hs_connection_admit(listener, to);
    client->local = hs_network_source(client, to);
    hs_connection_join(client, server);
    hs_connection_announce(listener, client);
}

static void knock_again(hs_timer *timer);

/* A listener whose backlog is full drops the SYN. Linux's timers run up to an eighth late, which keeps many
 * clients from all coming back at once. */
static void knock_later(hs_socket *client) {
    uint64_t wait_ns = HS_NS_PER_SECOND << HS_MIN(client->knocks, KNOCK_DOUBLINGS_MAX);
    wait_ns += hs_mix(hs_fold(client->local.port, wait_ns)) % (wait_ns / KNOCK_SLACK_SHARE);
    client->knock.fire = knock_again;
    hs_timer_start(&client->knock, hs_deadline_after(wait_ns));
}

static void knock_again(hs_timer *timer) {
    hs_socket *client = HS_CONTAINER(timer, hs_socket, knock);
    hs_socket *listener = hs_names_receiver(client, &client->local, &client->remote);
    if (++client->knocks > client->options.values[HS_OPTION_SYN_COUNT])
        hs_connection_reset(client, ETIMEDOUT);
    else if (!listener)
        hs_connection_reset(client, ECONNREFUSED);
    else if (hs_connection_backlog_is_full(listener))
        knock_later(client);
    else
        establish(client, listener, &client->remote);
}

static long connect_unix(hs_call *call, hs_socket *socket, const hs_sockaddr *to) {
    hs_socket *listener;
    int r = hs_network_find(call->thread->process, socket, to, &listener);
    if (r < 0 || listener->state != HS_SOCKET_LISTENING || listener->reads_ended)
        return r < 0 ? r : -ECONNREFUSED;
    if (socket->state != HS_SOCKET_FRESH)
        return socket->state == HS_SOCKET_LISTENING ? -EINVAL : -EISCONN;
    if (hs_connection_backlog_is_full(listener))
        return hs_socket_wait(call, socket, 0, &listener->queue, socket->options.send_timeout_ns,
                              "for a server to accept a connection");
    socket->pid = call->thread->process->pid;
    establish(socket, listener, to);
    return 0;
}

/* A second connect tells how the first, which said EINPROGRESS, came out. */
static long report_connect(hs_socket *socket) {
    socket->connect_is_unreported = false;
    if (socket->state == HS_SOCKET_CONNECTED || socket->peer_pid)
        return 0;
    socket->state = HS_SOCKET_FRESH;
    socket->reads_ended = socket->writes_ended = false;
    return hs_socket_take_error(socket) ?: -ECONNABORTED;
}

static long await_handshake(hs_call *call, hs_socket *socket, int if_unfinished) {
    long r = hs_socket_wait(call, socket, 0, &socket->queue, socket->options.send_timeout_ns,
                            "for a connection to be made");
    return r == -EAGAIN ? if_unfinished : r;
}

/* far is NULL for this machine. */
static long begin_handshake(hs_call *call, hs_socket *socket, hs_machine *far, const hs_sockaddr *to) {
    socket->state = HS_SOCKET_CONNECTING;
    socket->local = hs_network_source(socket, to);
    socket->remote = *to;
    socket->connect_is_unreported = true;
    socket->knocks = 0;
    if (far)
        hs_tcp_connect(socket, far);
    else
        knock_later(socket);
    return await_handshake(call, socket, -EINPROGRESS);
}

static long connect_tcp(hs_call *call, hs_socket *socket, hs_sockaddr *to) {
    if (socket->state == HS_SOCKET_CONNECTING)
        return await_handshake(call, socket, call->attempt > 0 ? -EINPROGRESS : -EALREADY);
    if (socket->connect_is_unreported)
        return report_connect(socket);
    if (socket->state != HS_SOCKET_FRESH)
        return -EISCONN;
    hs_socket *listener = NULL;
    int r = hs_network_route(socket, to);
    if (r < 0)
        return r;
    hs_machine *far = hs_network_far_machine(to);
    r = far ? 0 : hs_network_find(call->thread->process, socket, to, &listener);
    if (far || (r == 0 && hs_connection_backlog_is_full(listener)))
        return begin_handshake(call, socket, far, to);
    if (r == 0)
        establish(socket, listener, to);
    if (!(socket->file.flags & O_NONBLOCK))
        return r;
    if (r < 0)
        hs_connection_reset(socket, -r);
    socket->connect_is_unreported = true;
    return -EINPROGRESS;
}

long hs_sys_connect(hs_call *call) {
    hs_socket *socket;
    hs_sockaddr to;
    int r = hs_socket_hold(call, &socket);
    if (r < 0 || (r = hs_sockaddr_read(socket->family, socket->type == SOCK_DGRAM, call->args[1],
                                       call->args[2], &to)) < 0)
        return r;
    if (r == 0 && (r = hs_network_name_sender(socket)) < 0)
        return r;
    if (socket->type == SOCK_DGRAM)
        return hs_datagram_connect(call->thread->process, socket, r == 0 ? &to : NULL);
    if (r > 0)
        return socket->family == AF_UNIX ? -EINVAL : -EAFNOSUPPORT;
    return socket->family == AF_UNIX ? connect_unix(call, socket, &to) : connect_tcp(call, socket, &to);
}

static long accept_one(hs_call *call, int flags) {
    hs_process *process = call->thread->process;
    hs_socket *listener;
    int r = flags & ~(SOCK_CLOEXEC | SOCK_NONBLOCK) ? -EINVAL : hs_socket_hold(call, &listener);
    if (r < 0 || listener->type == SOCK_DGRAM)
        return r < 0 ? r : -EOPNOTSUPP;
    if (!hs_fd_is_available(process))
        return -EMFILE;
    if (listener->state != HS_SOCKET_LISTENING || (listener->reads_ended && listener->unaccepted.count == 0))
        return -EINVAL;
    if (listener->unaccepted.count == 0)
        return hs_socket_wait(call, listener, 0, &listener->queue, listener->options.receive_timeout_ns,
                              "to accept a connection");

    hs_socket *socket = listener->unaccepted.items[0];
    HS_VECTOR_REMOVE(&listener->unaccepted, 0, 1);
    if (listener->family == AF_UNIX && listener->unaccepted.count >= listener->backlog)
        hs_waitq_wake(&listener->queue, 0);
    socket->file.flags |= flags & SOCK_NONBLOCK;
    r = call->args[1] ? hs_sockaddr_write(socket->family, &socket->remote, call->args[1], call->args[2]) : 0;
    if (r == 0)
        return hs_fd_install(process, &socket->file, flags & SOCK_CLOEXEC);
    hs_file_unref(&socket->file);
    return r;
}

long hs_sys_accept(hs_call *call) {
    return accept_one(call, 0);
}

long hs_sys_accept4(hs_call *call) {
    return accept_one(call, (int)call->args[3]);
}

long hs_sys_shutdown(hs_call *call) {
    hs_socket *socket;
    int how = (int)call->args[1], r = hs_socket_hold(call, &socket);
    if (r < 0 || how < SHUT_RD || how > SHUT_RDWR)
        return r < 0 ? r : -EINVAL;
    bool reads = how != SHUT_WR, writes = how != SHUT_RD, is_tcp = hs_socket_is_tcp(socket);
    if (is_tcp && socket->state == HS_SOCKET_LISTENING) {
        if (reads) {
            socket->state = HS_SOCKET_FRESH;
            drop_unaccepted(socket);
            hs_waitq_wake(&socket->queue, HS_CONNECTION_END_EVENTS);
        }
        return 0;
    }
    if (socket->state == HS_SOCKET_CONNECTING) {
        if (socket->endpoint)
            hs_tcp_close(socket, true);
        hs_connection_reset(socket, ECONNRESET);
        return 0;
    }
    bool peer_is_done = socket->endpoint ? socket->reads_ended : !socket->peer || socket->peer->writes_ended;
    bool is_over = is_tcp && socket->writes_ended && peer_is_done;
    if (is_tcp && (socket->state != HS_SOCKET_CONNECTED || is_over))
        return -ENOTCONN;
    if (writes)
        note_finish(socket);
    hs_connection_end(socket, reads, writes);
    if (socket->endpoint && writes)
        hs_tcp_finish(socket);
    if (socket->peer && socket->type != SOCK_DGRAM && (writes || !is_tcp))
        hs_connection_end(socket->peer, writes, reads && !is_tcp);
    return socket->family == AF_UNIX || socket->state == HS_SOCKET_CONNECTED ? 0 : -ENOTCONN;
}
