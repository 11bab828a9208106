// SPDX-License-Identifier: Apache-2.0
/* Unix sockets, and passing descriptors over them. */
#include "io.h"

#include <sys/socket.h>
#include <sys/un.h>

static void by_name(void) {
    struct sockaddr_un name = {AF_UNIX, "socket"}, seen;
    struct sockaddr *address = (struct sockaddr *)&name;
    socklen_t size = sizeof seen;
    int listener = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    SHOW(listen(listener, 1));
    SHOW(connect(client, address, sizeof name));
    SHOW(bind(listener, address, sizeof name));
    SHOW(bind(client, address, sizeof name));
    SHOW(connect(client, address, sizeof name));
    SHOW(listen(listener, 0));
    SHOW(connect(socket(AF_UNIX, SOCK_DGRAM, 0), address, sizeof name));
    SHOW(connect(client, address, sizeof name));
    SHOW(connect(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), address, sizeof name));
    CHECK(getpeername(client, (struct sockaddr *)&seen, &size) == 0 && strcmp(seen.sun_path, "socket") == 0);
    SHOW(size);
    int server = accept4(listener, (struct sockaddr *)&seen, &size, SOCK_NONBLOCK);
    SHOW(size);
    struct ucred peer;
    size = sizeof peer;
    CHECK(getsockopt(server, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid == getpid());
    SHOW(write(client, "hi", 2));
    close(client);
    SHOW(events(server));
    SHOW(write(server, "x", 1));
    CHECK(reads(server, "hi") && reads(server, ""));
    close(listener);
    SHOW(connect(socket(AF_UNIX, SOCK_STREAM, 0), address, sizeof name));
}

static void framed(int type) {
    int s[2];
    char bytes[8];
    CHECK(socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, s) == 0);
    struct iovec parts[] = {{"one", 3}, {"three", 5}};
    struct mmsghdr messages[] = {{{.msg_iov = parts, .msg_iovlen = 1}},
                                 {{.msg_iov = parts, .msg_iovlen = 2}}};
    SHOW(sendmmsg(s[0], messages, 2, 0));
    SHOW(unread(s[1]));
    parts[0] = (struct iovec){bytes, 4};
    messages[1].msg_hdr.msg_iovlen = 1;
    SHOW(recvmmsg(s[1], messages, 2, MSG_WAITFORONE, NULL));
    SHOW(messages[0].msg_len);
    SHOW(messages[1].msg_hdr.msg_flags);
    while (write(s[0], bytes, 1) == 1)
        continue;
    SHOW(errno);
    SHOW(events(s[0]));
}

static void passing(void) {
    int s[2], p[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, s) == 0 && pipe(p) == 0);
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    char bytes[8] = "a";
    struct iovec part = {bytes, 1};
    struct msghdr message = {NULL, 0, &part, 1, &control, sizeof control};
    memcpy(CMSG_DATA(&control.header), &p[1], sizeof(int));
    SHOW(sendmsg(s[0], &message, 0));
    SHOW(write(s[0], "b", 1));
    close(p[1]);
    SHOW(events(p[0]));

    part.iov_len = sizeof bytes;
    SHOW(recvmsg(s[1], &message, MSG_CMSG_CLOEXEC));
    SHOW(message.msg_controllen);
    memcpy(&p[1], CMSG_DATA(&control.header), sizeof(int));
    SHOW(fcntl(p[1], F_GETFD));
    CHECK(write(p[1], "via", 3) == 3 && reads(p[0], "via") && reads(s[1], "b"));
    SHOW(recvmsg(s[1], BAD_POINTER, 0));
    CHECK(carries_much(s[0], s[1]));
}

static long vouch(int fd, int type, struct ucred who) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof who)];
    } control = {{CMSG_LEN(sizeof who), SOL_SOCKET, type}};
    memcpy(CMSG_DATA(&control.header), &who, sizeof who);
    return sendmsg(fd, &(struct msghdr){NULL, 0, &(struct iovec){"x", 1}, 1, &control, sizeof control}, 0);
}

static void credentials(void) {
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    struct ucred own = {getpid(), getuid(), getgid()};
    CHECK(vouch(ends[0], SCM_CREDENTIALS, own) == 1);
    CHECK_FAILS(vouch(ends[0], SCM_CREDENTIALS, (struct ucred){getppid(), own.uid, own.gid}), EPERM);
    CHECK_FAILS(vouch(ends[0], 999, own), EINVAL);
}

/* Asking for credentials gives a client a name, to which the server can reply. */
static void named_by_credentials(int connects) {
    struct sockaddr_un name = {AF_UNIX, "replier"}, seen;
    socklen_t size = sizeof seen;
    int server = socket(AF_UNIX, SOCK_DGRAM, 0), client = socket(AF_UNIX, SOCK_DGRAM, 0);
    CHECK(bind(server, (struct sockaddr *)&name, sizeof name) == 0);
    CHECK(setsockopt(client, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0);
    if (connects) {
        CHECK(connect(client, (struct sockaddr *)&name, sizeof name) == 0);
        CHECK(getsockname(client, (struct sockaddr *)&seen, &size) == 0 && size == 8);
    }
    CHECK(sendto(client, "a", 1, 0, (struct sockaddr *)&name, sizeof name) == 1);
    CHECK(recvfrom(server, &(char){0}, 1, 0, (struct sockaddr *)&seen, &size) == 1 && size == 8);
    CHECK(sendto(server, "b", 1, 0, (struct sockaddr *)&seen, size) == 1 && reads(client, "b"));
    unlink(name.sun_path);
}

/* The count includes an overhead that depends on the kernel. */
static void unsent_until_read(int type) {
    int ends[2];
    CHECK(socketpair(AF_UNIX, type, 0, ends) == 0 && unsent(ends[0]) == 0);
    CHECK(write(ends[0], "abc", 3) == 3 && unsent(ends[0]) > 3 && unsent(ends[1]) == 0);
    CHECK(reads(ends[1], "abc") && unsent(ends[0]) == 0);
    CHECK(write(ends[0], "abc", 3) == 3 && close(ends[1]) == 0 && unsent(ends[0]) == 0);
}

static void largest_message(int type) {
    static char bytes[16384];
    int ends[2];
    CHECK(socketpair(AF_UNIX, type, 0, ends) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){sizeof bytes / 2}, sizeof(int)) == 0);
    SHOW(send(ends[0], bytes, sizeof bytes - 31, MSG_DONTWAIT));
    SHOW(send(ends[0], bytes, sizeof bytes - 32, MSG_DONTWAIT));
}

int main(void) {
    signal(SIGPIPE, SIG_IGN);
    by_name();
    framed(SOCK_DGRAM);
    framed(SOCK_SEQPACKET);
    passing();
    credentials();
    named_by_credentials(0);
    named_by_credentials(1);
    largest_message(SOCK_DGRAM);
    largest_message(SOCK_SEQPACKET);
    unsent_until_read(SOCK_STREAM);
    unsent_until_read(SOCK_SEQPACKET);
    unsent_until_read(SOCK_DGRAM);
    return passed();
}
