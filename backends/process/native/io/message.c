/* SPDX-License-Identifier: Apache-2.0 */
/* The send and recv families: addresses and control data, to and from the guest. */
#include "backends/process/native/io/socket.h"
#include "backends/process/native/io/socket_file.h"
#include "backends/process/native/io/stream.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/memory/guest.h"
#include "protocol/base/alloc.h"

enum {
    CONTROL_BYTES_MAX = 20480,
    PASSED_FILES_MAX = 253,
};

static void message_clear(hs_message *message) {
    hs_file_list_clear(&message->files);
}
#define AUTO_MESSAGE HS_CLEANUP(message_clear) hs_message

static int read_destination(const hs_socket *socket, uint64_t address, uint64_t size, hs_message *message) {
    if (!address || (socklen_t)size == 0 || hs_socket_is_tcp(socket))
        return 0;
    int r = hs_sockaddr_read(socket->family, true, address, size, &message->address);
    message->has_address = r == 0 || socket->family == AF_INET;
    return HS_MIN(r, 0);
}

long hs_sys_sendto(hs_call *call) {
    hs_socket *socket;
    hs_cursor data;
    hs_message message = {.data = &data, .flags = (int)call->args[3]};
    int r = hs_cursor_init(&data, call->args[1], HS_MIN(call->args[2], (uint64_t)INT_MAX));
    if (r < 0 || (r = hs_socket_hold(call, &socket)) < 0 ||
        (r = read_destination(socket, call->args[4], call->args[5], &message)) < 0)
        return r;
    return hs_socket_send(call, socket, &message);
}

static int write_source(const hs_socket *socket, const hs_message *message, uint64_t address,
                        uint64_t size_address) {
    const hs_sockaddr *source = message->has_address ? &message->address : NULL;
    if (socket->family == AF_UNIX && socket->type != SOCK_DGRAM && socket->remote.path_size > 0)
        source = &socket->remote;
    return address ? hs_sockaddr_write(socket->family, source, address, size_address) : 0;
}

long hs_sys_recvfrom(hs_call *call) {
    hs_socket *socket;
    hs_cursor data;
    AUTO_MESSAGE message = {.data = &data, .flags = (int)call->args[3]};
    long r = hs_cursor_init(&data, call->args[1], HS_MIN(call->args[2], (uint64_t)INT_MAX));
    if (r < 0 || (r = hs_socket_hold(call, &socket)) < 0 ||
        (r = hs_socket_receive(call, socket, &message)) < 0)
        return r;
    return write_source(socket, &message, call->args[4], call->args[5]) ?: r;
}

static int read_header(uint64_t address, struct msghdr *header, hs_cursor *data) {
    if (HS_GUEST_GET(address, *header) < 0)
        return -EFAULT;
    if (header->msg_iovlen > IOV_MAX)
        return -EMSGSIZE;
    return hs_cursor_init_vector(data, (uint64_t)header->msg_iov, header->msg_iovlen);
}

static int gather_files(const hs_process *process, const struct cmsghdr *item, hs_message *message) {
    const int *fds = (const int *)CMSG_DATA(item);
    for (size_t i = 0; i < (item->cmsg_len - CMSG_LEN(0)) / sizeof *fds; i++) {
        hs_file *file = hs_fd_get_any(process, fds[i]);
        if (!file || message->files.count == PASSED_FILES_MAX)
            return file ? -EINVAL : -EBADF;
        *HS_VECTOR_PUSH(HS_WORLD, &message->files) = hs_file_ref(file);
    }
    return 0;
}

static int check_credentials(const hs_process *process, const struct cmsghdr *item) {
    const struct ucred own = {process->pid, HS_GUEST_UID, HS_GUEST_GID};
    if (item->cmsg_len != CMSG_LEN(sizeof own))
        return -EINVAL;
    return memcmp(CMSG_DATA(item), &own, sizeof own) == 0 ? 0 : -EPERM;
}

/* What is neither descriptors nor credentials steers packets, which have one way to go. */
static int read_control(const hs_call *call, const hs_socket *socket, struct msghdr header,
                        hs_message *message) {
    if (header.msg_controllen > CONTROL_BYTES_MAX)
        return -ENOBUFS;
    HS_AUTO_FREE uint8_t *control = hs_realloc(NULL, header.msg_controllen + 1);
    int r = hs_guest_read((uint64_t)header.msg_control, control, header.msg_controllen);
    for (size_t at = 0; r == 0 && at + sizeof(struct cmsghdr) <= header.msg_controllen;) {
        const struct cmsghdr *item = (const void *)(control + at);
        if (item->cmsg_len < sizeof *item || item->cmsg_len > header.msg_controllen - at)
            return -EINVAL;
        if (item->cmsg_level == IPPROTO_UDP)
            return (int)hs_unsupported("datagrams that the kernel divides (UDP_SEGMENT)");
        if (socket->family == AF_UNIX && item->cmsg_level == SOL_SOCKET && item->cmsg_type == SCM_RIGHTS)
            r = gather_files(call->thread->process, item, message);
        else if (socket->family == AF_UNIX && item->cmsg_level == SOL_SOCKET)
            r = item->cmsg_type == SCM_CREDENTIALS ? check_credentials(call->thread->process, item) : -EINVAL;
        at += CMSG_ALIGN(item->cmsg_len);
    }
    return r;
}

static long send_one(hs_call *call, hs_socket *socket, uint64_t address, int flags) {
    struct msghdr header;
    hs_cursor data;
    AUTO_MESSAGE message = {.data = &data, .flags = flags};
    int r = read_header(address, &header, &data);
    if (r < 0 ||
        (r = read_destination(socket, (uint64_t)header.msg_name, header.msg_namelen, &message)) < 0 ||
        (r = read_control(call, socket, header, &message)) < 0)
        return r;
    return hs_socket_send(call, socket, &message);
}

/* The guest's buffer for control data, as it fills. */
typedef struct control_buffer {
    uint64_t address;
    size_t room;
    size_t used;
    bool is_truncated;
} control_buffer;

static size_t payload_room(const control_buffer *buffer) {
    return buffer->room - HS_MIN(buffer->room, buffer->used + CMSG_LEN(0));
}

static void put_control(control_buffer *buffer, int type, const void *bytes, size_t size) {
    struct cmsghdr item = {.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = type};
    uint64_t at = buffer->address + buffer->used;
    if (size == 0 || size > payload_room(buffer) || HS_GUEST_PUT(at, item) < 0 ||
        hs_guest_write(at + sizeof item, bytes, size) < 0)
        buffer->is_truncated = true;
    else
        buffer->used = HS_MIN(buffer->room, buffer->used + CMSG_SPACE(size));
}

static void put_files(hs_process *process, const hs_message *message, control_buffer *buffer) {
    int fds[PASSED_FILES_MAX];
    size_t count = 0, fitting = HS_MIN(message->files.count, payload_room(buffer) / sizeof *fds);
    for (; count < fitting && hs_fd_is_available(process); count++)
        fds[count] = hs_fd_install(process, hs_file_ref(message->files.items[count]),
                                   message->flags & MSG_CMSG_CLOEXEC);
    buffer->is_truncated |= count < message->files.count;
    put_control(buffer, SCM_RIGHTS, fds, count * sizeof *fds);
}

static long receive_one(hs_call *call, hs_socket *socket, uint64_t address, int flags) {
    struct msghdr header;
    hs_cursor data;
    AUTO_MESSAGE message = {.data = &data, .flags = flags};
    long size = read_header(address, &header, &data);
    if (size < 0 || (size = hs_socket_receive(call, socket, &message)) < 0)
        return size;

    control_buffer control = {(uint64_t)header.msg_control, header.msg_control ? header.msg_controllen : 0};
    struct ucred sender = {message.sender_pid, HS_GUEST_UID, HS_GUEST_GID};
    if (socket->family == AF_UNIX && socket->options.values[HS_OPTION_PASS_CREDENTIALS] && sender.pid)
        put_control(&control, SCM_CREDENTIALS, &sender, sizeof sender);
    if (message.files.count > 0)
        put_files(call->thread->process, &message, &control);
    header.msg_controllen = control.used;
    header.msg_flags = (flags & MSG_CMSG_CLOEXEC) | (message.is_truncated ? MSG_TRUNC : 0) |
                       (control.is_truncated ? MSG_CTRUNC : 0);
    if (HS_GUEST_PUT(address, header) < 0)
        return -EFAULT;
    uint64_t size_address = address + offsetof(struct msghdr, msg_namelen);
    return write_source(socket, &message, (uint64_t)header.msg_name, size_address) ?: size;
}

long hs_sys_sendmsg(hs_call *call) {
    hs_socket *socket;
    return hs_socket_hold(call, &socket) ?: send_one(call, socket, call->args[1], (int)call->args[2]);
}

long hs_sys_recvmsg(hs_call *call) {
    hs_socket *socket;
    return hs_socket_hold(call, &socket) ?: receive_one(call, socket, call->args[1], (int)call->args[2]);
}

static long store_size(uint64_t address, long result) {
    unsigned size = (unsigned)result;
    return result < 0 ? result : HS_GUEST_PUT(address + offsetof(struct mmsghdr, msg_len), size);
}

/* Only the first message may wait, as if a signal had cut the call short after it. */
long hs_sys_sendmmsg(hs_call *call) {
    hs_socket *socket;
    long r = hs_socket_hold(call, &socket), sent = 0;
    for (int flags = (int)call->args[3];
         r == 0 && sent < HS_MIN((unsigned)call->args[2], (unsigned)IOV_MAX);) {
        uint64_t address = call->args[1] + (uint64_t)sent * sizeof(struct mmsghdr);
        if ((r = store_size(address, send_one(call, socket, address, flags))) < 0)
            break;
        sent++;
        flags |= MSG_DONTWAIT;
        call->progress = 0;
        if (socket->type == SOCK_STREAM && !hs_stream_has_room(socket))
            break;
    }
    return sent > 0 ? sent : r;
}

long hs_sys_recvmmsg(hs_call *call) {
    if (call->args[4])
        return hs_unsupported("recvmmsg with a timeout");
    hs_socket *socket;
    long r = hs_socket_hold(call, &socket);
    for (int flags = (int)call->args[3] & ~MSG_WAITALL; r == 0 && call->progress < (unsigned)call->args[2];) {
        uint64_t address = call->args[1] + call->progress * sizeof(struct mmsghdr);
        if ((r = store_size(address, receive_one(call, socket, address, flags))) == 0)
            call->progress++;
        if (flags & MSG_WAITFORONE)
            flags |= MSG_DONTWAIT;
    }
    return r == HS_BLOCKED || call->progress == 0 ? r : (long)call->progress;
}
