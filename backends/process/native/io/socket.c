/* SPDX-License-Identifier: Apache-2.0 */
/* What every kind of socket does alike. */
#include "backends/process/native/io/socket.h"

#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/wait.h"

hs_socket *hs_socket_new(const hs_file_ops *ops, int family, int type, int flags, int pid) {
    hs_socket *socket = hs_file_new(sizeof *socket, ops, O_RDWR | (flags & SOCK_NONBLOCK));
    socket->file.queue = &socket->queue;
    socket->family = family;
    socket->type = type;
    socket->pid = pid;
    socket->local = socket->remote = hs_sockaddr_any(family);
    return socket;
}

int hs_socket_hold(hs_call *call, hs_socket **ret) {
    *ret = (hs_socket *)hs_fd_hold(call, (int)call->args[0]);
    return !*ret ? -EBADF : S_ISSOCK((*ret)->file.ops->mode) ? 0 : -ENOTSOCK;
}

int hs_socket_take_error(hs_socket *socket) {
    int error = socket->error;
    socket->error = 0;
    return -error;
}

long hs_socket_wait(hs_call *call, const hs_socket *socket, int flags, hs_waitq *queue, uint64_t timeout_ns,
                    const char *what) {
    if (flags & MSG_DONTWAIT || socket->file.flags & O_NONBLOCK)
        return -EAGAIN;
    if (timeout_ns > 0 && call->deadline_ns == HS_NEVER)
        call->deadline_ns = hs_deadline_after(timeout_ns);
    hs_wait_on(call, queue);
    long r = hs_block(call, what);
    return r == -ETIMEDOUT ? -EAGAIN : r == HS_INTERRUPTED && timeout_ns > 0 ? -EINTR : r;
}
