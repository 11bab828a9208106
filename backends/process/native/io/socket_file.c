/* SPDX-License-Identifier: Apache-2.0 */
/* A socket as a file, and the calls that make one. */
#include "backends/process/native/io/socket_file.h"

#include <linux/netlink.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>

#include "backends/process/native/io/connection.h"
#include "backends/process/native/io/connection_calls.h"
#include "backends/process/native/io/datagram.h"
#include "backends/process/native/io/interfaces.h"
#include "backends/process/native/io/names.h"
#include "backends/process/native/io/network.h"
#include "backends/process/native/io/options.h"
#include "backends/process/native/io/stream.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/memory/guest.h"

enum {
    TYPE_MASK = 0xf
};

long hs_socket_send(hs_call *call, hs_socket *socket, hs_message *message) {
    if (message->flags & (MSG_OOB | MSG_FASTOPEN))
        return hs_unsupported("sending with MSG_OOB or MSG_FASTOPEN");
    if (message->flags & MSG_MORE && socket->type == SOCK_DGRAM && socket->family != AF_UNIX)
        return hs_unsupported("a datagram sent in parts (MSG_MORE)");
    if (socket->family == AF_NETLINK)
        return hs_interfaces_request(socket, message);
    if (socket->state == HS_SOCKET_CONNECTING)
        return hs_socket_wait(call, socket, message->flags, &socket->queue, socket->options.send_timeout_ns,
                              "for a connection to be made");
    return (socket->type == SOCK_DGRAM ? hs_datagram_send : hs_stream_send)(call, socket, message);
}

long hs_socket_receive(hs_call *call, hs_socket *socket, hs_message *message) {
    if (message->flags & (MSG_OOB | MSG_ERRQUEUE))
        return message->flags & MSG_OOB ? -EINVAL : -EAGAIN;
    return (socket->type == SOCK_DGRAM ? hs_datagram_receive : hs_stream_receive)(call, socket, message);
}

static long socket_read(hs_call *call, hs_file *file, hs_cursor *to) {
    hs_message message = {.data = to};
    long r = to->left == 0 ? 0 : hs_socket_receive(call, (hs_socket *)file, &message);
    hs_file_list_clear(&message.files);
    return r;
}

static long socket_write(hs_call *call, hs_file *file, hs_cursor *from) {
    return hs_socket_send(call, (hs_socket *)file, &(hs_message){.data = from});
}

static unsigned socket_poll(hs_file *file, hs_thread *thread) {
    hs_socket *socket = (hs_socket *)file;
    if (socket->state == HS_SOCKET_LISTENING && !socket->reads_ended)
        return socket->unaccepted.count > 0 ? POLLIN | POLLRDNORM : 0;
    if (socket->state == HS_SOCKET_CONNECTING)
        return 0;
    unsigned events = socket->error ? POLLERR : 0;
    if (socket->inbox.first || socket->reads_ended)
        events |= POLLIN | POLLRDNORM;
    if (socket->reads_ended) {
        events |= POLLRDHUP;
        socket->shown_bytes = socket->inbox.size; /* none can come after the end */
    }
    if ((socket->reads_ended && socket->writes_ended) ||
        (socket->type != SOCK_DGRAM && socket->state == HS_SOCKET_FRESH))
        events |= POLLHUP;
    if (socket->type == SOCK_DGRAM ? hs_datagram_has_room(socket) : hs_stream_has_room(socket))
        events |= POLLOUT | POLLWRNORM;
    return events;
}

static long socket_ioctl(hs_call *call, hs_file *file, unsigned request, uint64_t argument) {
    hs_socket *socket = (hs_socket *)file;
    int answer = 0;
    if (request != FIONREAD && request != SIOCOUTQ && request != SIOCATMARK)
        return hs_interfaces_ioctl(request, argument);
    if (socket->state == HS_SOCKET_LISTENING)
        return -EINVAL;
    if (request == FIONREAD && socket->inbox.first) {
        answer = (int)(socket->type == SOCK_DGRAM ? socket->inbox.first->size : socket->inbox.size);
        socket->shown_bytes = socket->inbox.size;
    }
    if (request == SIOCOUTQ)
        answer = (int)(socket->type == SOCK_DGRAM ? hs_datagram_unsent(socket) : hs_stream_unsent(socket));
    return HS_GUEST_PUT(argument, answer);
}

static void socket_close(hs_file *file) {
    hs_socket *socket = (hs_socket *)file;
    hs_names_leave(socket);
    (socket->type == SOCK_DGRAM ? hs_datagram_close : hs_connection_close)(socket);
    hs_queue_clear(&socket->inbox);
    hs_waitq_wake(&socket->queue, POLLHUP);
}

static const hs_file_ops socket_ops = {
    .name = "socket",
    .mode = S_IFSOCK | 0777,
    .read = socket_read,
    .write = socket_write,
    .poll = socket_poll,
    .ioctl = socket_ioctl,
    .close = socket_close,
};

static hs_socket *new_socket(int family, int type, int flags, int pid) {
    hs_socket *socket = hs_socket_new(&socket_ops, family, type, flags, pid);
    hs_socket_options_init(&socket->options, hs_socket_is_tcp(socket));
    return socket;
}

/* The type that the socket behaves as, or an error. */
static int check_kind(int family, int type, int protocol) {
    if (type & ~(TYPE_MASK | SOCK_CLOEXEC | SOCK_NONBLOCK) || (type &= TYPE_MASK) > SOCK_PACKET)
        return -EINVAL;
    if (family == AF_UNIX && protocol != 0 && protocol != PF_UNIX)
        return -EPROTONOSUPPORT;
    if (family == AF_UNIX && (type == SOCK_STREAM || type == SOCK_SEQPACKET))
        return type;
    if (family == AF_NETLINK && protocol != NETLINK_ROUTE)
        return -EPROTONOSUPPORT;
    if (family == AF_UNIX || family == AF_NETLINK)
        return type == SOCK_DGRAM || type == SOCK_RAW ? SOCK_DGRAM : -ESOCKTNOSUPPORT;
    if (family != AF_INET && family != AF_INET6)
        return family == AF_PACKET ? -EPERM : -EAFNOSUPPORT;
    if (type != SOCK_STREAM && type != SOCK_DGRAM)
        return type == SOCK_RAW ? -EPERM : -ESOCKTNOSUPPORT;
    return protocol == 0 || protocol == (type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP) ? type
                                                                                          : -EPROTONOSUPPORT;
}

long hs_sys_socket(hs_call *call) {
    hs_process *process = call->thread->process;
    int family = (int)call->args[0], flags = (int)call->args[1];
    int type = check_kind(family, flags, (int)call->args[2]);
    if (type < 0)
        return type;
    return hs_fd_install(process, &new_socket(family, type, flags, process->pid)->file, flags & SOCK_CLOEXEC);
}

long hs_sys_socketpair(hs_call *call) {
    hs_process *process = call->thread->process;
    int family = (int)call->args[0], flags = (int)call->args[1];
    int type = check_kind(family, flags, (int)call->args[2]);
    if (type < 0 || family != AF_UNIX)
        return type < 0 ? type : -EOPNOTSUPP;
    hs_socket *first = new_socket(family, type, flags, process->pid);
    hs_socket *second = new_socket(family, type, flags, process->pid);
    if (type == SOCK_DGRAM) {
        hs_datagram_set_peer(first, second);
        hs_datagram_set_peer(second, first);
    } else {
        hs_connection_join(first, second);
    }
    return hs_fd_install_pair(process, &first->file, &second->file, flags & SOCK_CLOEXEC, call->args[3]);
}

long hs_sys_bind(hs_call *call) {
    hs_socket *socket;
    hs_sockaddr name;
    int r = hs_socket_hold(call, &socket);
    if (r < 0 || (r = hs_sockaddr_read(socket->family, false, call->args[1], call->args[2], &name)) < 0)
        return r;
    /* Linux forgives old programs that leave out the family of 0.0.0.0. */
    if (r > 0 && (socket->family != AF_INET || !hs_ip_is_any(&name.ip)))
        return socket->family == AF_UNIX ? -EINVAL : -EAFNOSUPPORT;
    r = socket->is_bound ? -EINVAL : hs_network_bind(call->thread->process, socket, &name);
    if (r == 0) {
        socket->has_chosen_ip = !hs_ip_is_any(&name.ip);
        socket->has_chosen_port = name.port != 0;
    }
    return r;
}

long hs_sys_getsockname(hs_call *call) {
    hs_socket *socket;
    int r = hs_socket_hold(call, &socket);
    return r < 0 ? r : hs_sockaddr_write(socket->family, &socket->local, call->args[1], call->args[2]);
}

long hs_sys_getpeername(hs_call *call) {
    hs_socket *socket;
    int r = hs_socket_hold(call, &socket);
    if (r == 0 && socket->state != HS_SOCKET_CONNECTED)
        r = -ENOTCONN;
    return r < 0 ? r : hs_sockaddr_write(socket->family, &socket->remote, call->args[1], call->args[2]);
}
