// SPDX-License-Identifier: Apache-2.0
/* Sockets: Unix, TCP and UDP. Within a machine, what is sent lies in the receiver's queue at once. */
#pragma once

#include <sys/socket.h>

#include "backends/process/native/io/options.h"
#include "backends/process/native/io/queue.h"
#include "backends/process/native/io/sockaddr.h"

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

static inline bool hs_socket_is_tcp(const hs_socket *socket) {
    return socket->type == SOCK_STREAM && socket->family != AF_UNIX;
}

/* The largest datagram or sequenced packet of a Unix socket. Linux keeps 32 bytes of the buffer back. */
static inline size_t hs_socket_packet_bytes_max(const hs_socket *socket) {
    return (size_t)socket->options.values[HS_OPTION_SEND_BUFFER] - 32;
}

/* socket.c */
hs_socket *hs_socket_new(int family, int type, int flags, int pid);
/* The socket behind the call's first argument, held as by hs_fd_hold: 0, -EBADF or -ENOTSOCK. */
int hs_socket_hold(hs_call *call, hs_socket **ret);
/* Gives the pending error, negated, and forgets it. */
int hs_socket_take_error(hs_socket *socket);
/* As hs_file_wait, on any queue, with MSG_DONTWAIT and one of the socket's timeouts. */
long hs_socket_wait(hs_call *call, const hs_socket *socket, int flags, hs_waitq *queue, uint64_t timeout_ns,
                    const char *what);
long hs_socket_send(hs_call *call, hs_socket *socket, hs_message *message);
long hs_socket_receive(hs_call *call, hs_socket *socket, hs_message *message);

/* connection.c */
void hs_connection_join(hs_socket *first, hs_socket *second);
void hs_connection_reset(hs_socket *socket, int error);
void hs_connection_end(hs_socket *socket, bool reads, bool writes);
void hs_connection_close(hs_socket *socket);
bool hs_connection_backlog_is_full(const hs_socket *listener);
/* Makes the socket that listener will hand out for a connection to this name; and wakes both sides. */
hs_socket *hs_connection_admit(hs_socket *listener, const hs_sockaddr *to);
void hs_connection_announce(hs_socket *listener, hs_socket *client);

/* stream.c, which also serves SOCK_SEQPACKET */
long hs_stream_send(hs_call *call, hs_socket *socket, hs_message *message);
long hs_stream_receive(hs_call *call, hs_socket *socket, hs_message *message);
bool hs_stream_has_room(const hs_socket *socket);
/* What SIOCOUTQ gives, as does its like for datagrams. */
size_t hs_stream_unsent(const hs_socket *socket);

/* datagram.c */
int hs_datagram_connect(hs_process *process, hs_socket *socket, const hs_sockaddr *to);
void hs_datagram_set_peer(hs_socket *socket, hs_socket *peer);
long hs_datagram_send(hs_call *call, hs_socket *socket, hs_message *message);
long hs_datagram_receive(hs_call *call, hs_socket *socket, hs_message *message);
/* Takes the first packet, which must be there, as one message. */
long hs_datagram_take(hs_socket *socket, hs_message *message);
bool hs_datagram_has_room(const hs_socket *socket);
size_t hs_datagram_unsent(const hs_socket *socket);
bool hs_datagram_is_full(const hs_socket *socket); /* for UDP */
/* What it sent has met a closed port. */
void hs_datagram_refuse(hs_socket *socket);
void hs_datagram_close(hs_socket *socket);

/* udp.c */
long hs_udp_send(struct hs_machine *to, const hs_sockaddr *source, const hs_sockaddr *destination,
                 hs_cursor *data);

/* interfaces.c: the two ways of asking which network interfaces there are. */
long hs_interfaces_request(hs_socket *socket, hs_message *message);
long hs_interfaces_ioctl(unsigned request, uint64_t argument);
