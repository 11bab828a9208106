// SPDX-License-Identifier: Apache-2.0
/* What the guests for pipes, polling and sockets share. */
#pragma once

#include "check.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

/* Everything that poll reports of fd now. */
static inline int events(int fd) {
    struct pollfd entry = {fd, POLLIN | POLLOUT | POLLRDHUP};
    return poll(&entry, 1, 0) < 0 ? -1 : entry.revents;
}

static inline int unread(int fd) {
    int count;
    return ioctl(fd, FIONREAD, &count) < 0 ? -1 : count;
}

static inline int unsent(int fd) {
    int count;
    return ioctl(fd, TIOCOUTQ, &count) < 0 ? -1 : count;
}

static inline int reads(int fd, const char *text) {
    char got[64] = "";
    return read(fd, got, sizeof got - 1) >= 0 && strcmp(got, text) == 0;
}

static inline int exit_status(pid_t child) {
    int status;
    return waitpid(child, &status, 0) == child ? status : -1;
}

/* More than any buffer holds crosses from one process to another, whole and in order. It closes both. */
static inline int carries_much(int in, int out) {
    static unsigned char bytes[8 << 20];
    for (size_t i = 0; i < sizeof bytes; i += 251)
        bytes[i] = (unsigned char)(i / 251);
    pid_t child = fork();
    if (child == 0)
        _exit(write(out, bytes, sizeof bytes) != sizeof bytes);
    close(out);
    unsigned char part[50000];
    size_t done = 0;
    for (ssize_t got; (got = read(in, part, sizeof part)) > 0; done += (size_t)got)
        if (done + (size_t)got > sizeof bytes || memcmp(part, bytes + done, (size_t)got) != 0)
            return 0;
    close(in);
    return done == sizeof bytes && exit_status(child) == 0;
}
