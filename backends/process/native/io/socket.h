/* SPDX-License-Identifier: Apache-2.0 */
/* Sockets: Unix, TCP and UDP. Within a machine, what is sent lies in the receiver's queue at once. */
#pragma once

#include <sys/socket.h>

#include "backends/process/native/io/queue.h"
#include "backends/process/native/io/sockaddr.h"

enum {
    HS_SEND_BUFFER_BYTES_MIN = 4608
};

/* The integer options that have an effect. Those that are only remembered follow them in values. */
typedef enum hs_socket_option {
    HS_OPTION_SEND_BUFFER,
    HS_OPTION_RECEIVE_BUFFER,
    HS_OPTION_REUSE_ADDRESS,
    HS_OPTION_REUSE_PORT,
    HS_OPTION_PASS_CREDENTIALS,
    HS_OPTION_V6_ONLY,
    HS_OPTION_KEEP_ALIVE, /* from here on, only between machines */
    HS_OPTION_KEEP_IDLE,
    HS_OPTION_KEEP_INTERVAL,
    HS_OPTION_KEEP_COUNT,
    HS_OPTION_SYN_COUNT,
    HS_OPTION_USER_TIMEOUT,
    HS_OPTIONS_MAX = 48,
} hs_socket_option;

typedef struct hs_socket_options {
    int values[HS_OPTIONS_MAX];
    struct linger linger;
    uint64_t send_timeout_ns; /* 0 for none */
    uint64_t receive_timeout_ns;
} hs_socket_options;

typedef enum hs_socket_state {
    HS_SOCKET_FRESH,
    HS_SOCKET_LISTENING,
    HS_SOCKET_CONNECTING, /* to another machine, or to a full backlog */
    HS_SOCKET_CONNECTED,
    HS_SOCKET_RESET, /* TCP: the connection is gone, or was refused */
} hs_socket_state;

typedef struct hs_socket {
    hs_file file;
    hs_waitq queue;
    int family;
    int type;
    hs_socket_state state;
    hs_socket_options options;

    LIST_ENTRY(hs_socket) link; /* among those that can be found by name */
    bool is_bound;
    bool has_chosen_ip; /* with bind, so that it outlasts a datagram socket's connection */
    bool has_chosen_port;
    bool is_accepted;
    uint64_t lingers_until_ns; /* if it only stands for closed connections in TIME_WAIT; in true time */
    uint64_t node_inode;       /* of its name in the file system */
    hs_sockaddr local;
    hs_sockaddr remote;

    struct hs_socket *peer;       /* NULL once that is closed; a datagram socket holds no reference either */
    struct hs_endpoint *endpoint; /* in place of a peer on another machine */
    int pid;                      /* of the process that made it, or made it listen */
    int peer_pid;
    hs_timer knock; /* for its next try at a full backlog on its own machine */
    int knocks;
    bool connect_is_unreported; /* a non-blocking connect said EINPROGRESS */
    bool reads_ended;
    bool writes_ended;
    int error; /* positive, for the next call to report */
    hs_queue inbox;
    size_t shown_bytes; /* of a stream's inbox, that the program knows to have arrived */

    size_t backlog;
    HS_VECTOR(struct hs_socket *) unaccepted;
    HS_VECTOR(struct hs_socket *) senders; /* the Unix datagram sockets whose peer it is */
} hs_socket;

/* One send or receive. */
typedef struct hs_message {
    hs_cursor *data;
    int flags;
    bool has_address; /* to send to, or that it came from */
    hs_sockaddr address;
    hs_file_list files;
    int sender_pid;
    bool is_truncated;
} hs_message;

static inline bool hs_socket_is_internet(const hs_socket *socket) {
    return socket->family == AF_INET || socket->family == AF_INET6;
}

static inline bool hs_socket_is_tcp(const hs_socket *socket) {
    return socket->type == SOCK_STREAM && socket->family != AF_UNIX;
}

/* Whether the datagrams that it has yet to read fill a buffer of this size. */
static inline bool hs_socket_holds(const hs_socket *socket, int bytes) {
    return hs_queue_charge(&socket->inbox) >= (size_t)bytes;
}

/* The largest datagram or sequenced packet of a Unix socket. Linux keeps 32 bytes of the buffer back. */
static inline size_t hs_socket_packet_bytes_max(const hs_socket *socket) {
    return (size_t)socket->options.values[HS_OPTION_SEND_BUFFER] - 32;
}

/* Its options are left at zero. */
hs_socket *hs_socket_new(const hs_file_ops *ops, int family, int type, int flags, int pid);

/* The socket behind the call's first argument, held as by hs_fd_hold: 0, -EBADF or -ENOTSOCK. */
int hs_socket_hold(hs_call *call, hs_socket **ret);

/* Gives the pending error, negated, and forgets it. */
int hs_socket_take_error(hs_socket *socket);

/* As hs_file_wait, on any queue, with MSG_DONTWAIT and one of the socket's timeouts. */
long hs_socket_wait(hs_call *call, const hs_socket *socket, int flags, hs_waitq *queue, uint64_t timeout_ns,
                    const char *what);
