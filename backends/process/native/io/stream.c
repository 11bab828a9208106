/* SPDX-License-Identifier: Apache-2.0 */
/* Sending and receiving over a connection. */
#include "backends/process/native/io/stream.h"

#include "backends/process/native/io/connection.h"
#include "backends/process/native/io/datagram.h"
#include "backends/process/native/io/tcp.h"
#include "backends/process/native/kernel/signal.h"
#include "backends/process/native/schedule/choose.h"

enum {
    SLACK_BYTES = 8192, /* Linux lets a writer overshoot its buffer by about this much */
    SEGMENT_BYTES = 65536,
    UNIX_OVERHEAD_BYTES = 576, /* the least that Linux charges a Unix socket for a write */
    UNIX_WHOLE_BYTES = 32768,  /* and a write that it never divides, given twice as large a buffer */
};

size_t hs_stream_unsent(const hs_socket *socket) {
    if (socket->endpoint)
        return hs_tcp_unsent(socket);
    if (!socket->peer)
        return 0;
    const hs_queue *sent = &socket->peer->inbox;
    if (!hs_socket_is_tcp(socket))
        return sent->size + sent->count * UNIX_OVERHEAD_BYTES;
    return sent->size - HS_MIN(sent->size, (size_t)socket->peer->options.values[HS_OPTION_RECEIVE_BUFFER]);
}

static size_t room_for(const hs_socket *socket) {
    size_t capacity = (size_t)socket->options.values[HS_OPTION_SEND_BUFFER] + SLACK_BYTES;
    if (socket->endpoint || !hs_socket_is_tcp(socket))
        return capacity - HS_MIN(capacity, hs_stream_unsent(socket));
    capacity += (size_t)socket->peer->options.values[HS_OPTION_RECEIVE_BUFFER];
    return capacity - HS_MIN(capacity, socket->peer->inbox.size);
}

/* How much goes at once, if there is any room. */
static size_t step_for(const hs_socket *socket) {
    size_t whole =
        HS_MIN((size_t)socket->options.values[HS_OPTION_SEND_BUFFER] / 2, (size_t)UNIX_WHOLE_BYTES);
    return HS_MAX(room_for(socket), socket->family == AF_UNIX ? whole : 0);
}

bool hs_stream_has_room(const hs_socket *socket) {
    if (socket->endpoint)
        return hs_tcp_has_room(socket);
    return !socket->peer || socket->writes_ended || room_for(socket) >= SLACK_BYTES;
}

static long break_pipe(hs_call *call, hs_socket *socket, const hs_message *message) {
    int error = hs_socket_is_tcp(socket) && call->progress == 0 ? hs_socket_take_error(socket) : 0;
    if (error && error != -EPIPE)
        return error;
    if (!(message->flags & MSG_NOSIGNAL) && call->progress == 0 && socket->type == SOCK_STREAM)
        hs_signal_self(call->thread, SIGPIPE);
    return -EPIPE;
}

static int send_segments(hs_call *call, hs_socket *socket, hs_message *message, size_t size) {
    for (int sent; size > 0; size -= (size_t)sent, call->progress += (size_t)sent)
        if ((sent = hs_tcp_send(socket, message->data, size)) < 0)
            return sent;
    return 0;
}

static int deliver(hs_call *call, hs_socket *socket, hs_message *message, size_t size) {
    if (socket->endpoint)
        return send_segments(call, socket, message, size);
    hs_packet *packet = hs_queue_take(&socket->peer->inbox, message->data, size);
    if (!packet)
        return -EFAULT;
    packet->sender_pid = call->thread->process->pid;
    if (call->progress == 0) {
        packet->files = message->files;
        message->files = (hs_file_list){0};
    }
    call->progress += size;
    hs_waitq_wake(&socket->peer->queue, POLLIN | POLLRDNORM);
    return 0;
}

/* 0 once everything is sent, else why it is not. */
static long send_some(hs_call *call, hs_socket *socket, hs_message *message) {
    size_t left = message->data->left;
    bool is_framed = socket->type == SOCK_SEQPACKET;
    if (socket->state < HS_SOCKET_CONNECTED && socket->family == AF_UNIX)
        return -ENOTCONN;
    if (socket->state != HS_SOCKET_CONNECTED || socket->writes_ended)
        return break_pipe(call, socket, message);
    if (left == 0 && !is_framed)
        return 0;
    if (!socket->peer && !socket->endpoint) {
        /* The first segment sent to a closed TCP socket is taken, and answered with a reset. */
        call->progress += HS_MIN(left, (size_t)SEGMENT_BYTES);
        hs_connection_reset(socket, EPIPE);
        return 0;
    }
    if (is_framed && left > hs_socket_packet_bytes_max(socket))
        return -EMSGSIZE;
    if (hs_stream_has_room(socket)) {
        int r = deliver(call, socket, message, is_framed ? left : HS_MIN(left, step_for(socket)));
        if (r < 0 || message->data->left == 0)
            return r;
    }
    return hs_socket_wait(call, socket, message->flags, &socket->queue, socket->options.send_timeout_ns,
                          "for room in a socket");
}

long hs_stream_send(hs_call *call, hs_socket *socket, hs_message *message) {
    if (message->has_address && socket->family == AF_UNIX && socket->type == SOCK_STREAM)
        return socket->state == HS_SOCKET_CONNECTED ? -EISCONN : -EOPNOTSUPP;
    hs_cursor_skip(message->data, call->progress);
    long r = send_some(call, socket, message);
    return r == HS_BLOCKED || call->progress == 0 ? r : (long)call->progress;
}

/* A short read stands for the rest arriving just after it. So it spares bytes that the program knows to have
 * arrived, and the rest makes a new edge for epoll. */
static long take_bytes(hs_call *call, hs_socket *socket, hs_message *message) {
    size_t available = HS_MIN(socket->inbox.size, message->data->left), size = available;
    bool peeks = message->flags & MSG_PEEK;
    if (size > 1 && hs_socket_is_tcp(socket) && !peeks && !(message->flags & MSG_WAITALL) &&
        socket->shown_bytes == 0)
        size = socket->endpoint ? hs_tcp_read_size(socket, size) : hs_choose_read_size(call, size);
    message->sender_pid = socket->inbox.first->sender_pid;
    message->data->discards = hs_socket_is_tcp(socket) && message->flags & MSG_TRUNC;
    long r = hs_queue_read(&socket->inbox, message->data, size, peeks, &message->files);
    size_t got = (size_t)HS_MAX(r, 0), shown = HS_MAX(socket->shown_bytes, got);
    socket->shown_bytes = peeks ? shown : shown - got;
    if (size < available)
        hs_waitq_wake(&socket->queue, POLLIN | POLLRDNORM);
    return r;
}

static long take(hs_call *call, hs_socket *socket, hs_message *message) {
    hs_socket *peer = socket->peer;
    bool was_full = peer && !hs_stream_has_room(peer);
    long r =
        socket->type == SOCK_STREAM ? take_bytes(call, socket, message) : hs_datagram_take(socket, message);
    if (socket->endpoint)
        hs_tcp_note_read(socket);
    if (was_full && socket->peer && hs_stream_has_room(peer))
        hs_waitq_wake(&peer->queue, POLLOUT | POLLWRNORM);
    return r;
}

static long wait_for_data(hs_call *call, hs_socket *socket, const hs_message *message, bool has_some) {
    /* EPIPE is left for a writer: it means that the peer had closed in good order first. */
    if (socket->error && socket->error != EPIPE)
        return has_some ? 0 : hs_socket_take_error(socket);
    if (socket->reads_ended)
        return 0;
    return hs_socket_wait(call, socket, message->flags, &socket->queue, socket->options.receive_timeout_ns,
                          "to read a socket");
}

long hs_stream_receive(hs_call *call, hs_socket *socket, hs_message *message) {
    if (socket->state < HS_SOCKET_CONNECTING)
        return socket->family == AF_UNIX && socket->type == SOCK_STREAM ? -EINVAL : -ENOTCONN;
    int manner = message->flags & (MSG_WAITALL | MSG_PEEK);
    if (manner == (MSG_WAITALL | MSG_PEEK) && hs_socket_is_tcp(socket) && socket->inbox.first &&
        socket->inbox.size < message->data->left && wait_for_data(call, socket, message, true) == HS_BLOCKED)
        return HS_BLOCKED;
    if (manner != MSG_WAITALL || socket->type != SOCK_STREAM)
        return socket->inbox.first ? take(call, socket, message)
                                   : wait_for_data(call, socket, message, false);

    hs_cursor_skip(message->data, call->progress);
    long r = socket->inbox.first ? take(call, socket, message) : 0;
    call->progress += (uint64_t)HS_MAX(r, 0);
    if (r >= 0 && message->data->left > 0 && message->files.count == 0)
        r = wait_for_data(call, socket, message, call->progress > 0);
    return r == HS_BLOCKED || call->progress == 0 ? r : (long)call->progress;
}
