// SPDX-License-Identifier: Apache-2.0
/* Pipes and FIFOs. */
#include "io.h"

#include <sys/stat.h>

static char block[1 << 17];

static void ends(void) {
    int p[2];
    CHECK_FAILS(pipe(BAD_POINTER), EFAULT);
    CHECK_FAILS(pipe2(p, O_APPEND), EINVAL);
    CHECK(pipe2(p, O_NONBLOCK | O_CLOEXEC) == 0);
    SHOW(fcntl(p[0], F_GETFL));
    SHOW(fcntl(p[1], F_GETFD));
    SHOW(events(p[0]));
    SHOW(events(p[1]));
    SHOW(read(p[0], block, 1));
    SHOW(read(p[1], block, 1));
    SHOW(lseek(p[0], 0, SEEK_CUR));
    SHOW(write(p[1], BAD_POINTER, 1));
    SHOW(write(p[1], "ab", 2) + write(p[1], "cd", 2));
    SHOW(read(p[0], BAD_POINTER, 1));
    SHOW(unread(p[0]));
    close(p[1]);
    SHOW(events(p[0]));
    CHECK(reads(p[0], "abcd"));
    SHOW(events(p[0]));
    SHOW(read(p[0], block, 1));
}

static void capacity(void) {
    int p[2];
    CHECK(pipe2(p, O_NONBLOCK) == 0);
    SHOW(write(p[1], block, sizeof block));
    SHOW(events(p[1]));
    SHOW(read(p[0], block, 100));
    SHOW(write(p[1], block, 200));
    SHOW(fcntl(p[1], F_SETPIPE_SZ, 4096));
    SHOW(fcntl(p[1], F_SETPIPE_SZ, 100000));
    SHOW(events(p[1]));
    close(p[0]);
    SHOW(events(p[1]));
    pid_t child = fork();
    if (child == 0)
        _exit(write(p[1], "x", 1) < 0);
    CHECK(exit_status(child) == SIGPIPE);
    CHECK(pipe(p) == 0 && carries_much(p[0], p[1]));
}

static void named(void) {
    CHECK(mkfifo("fifo", 0600) == 0);
    SHOW(open("fifo", O_WRONLY | O_NONBLOCK));
    int in = open("fifo", O_RDONLY | O_NONBLOCK);
    SHOW(events(in));
    close(open("fifo", O_WRONLY));
    SHOW(events(in));
    close(in);

    pid_t child = fork();
    if (child == 0)
        _exit(write(open("fifo", O_WRONLY), "hello", 5) != 5 || unlink("fifo") < 0);
    in = open("fifo", O_RDONLY);
    CHECK(exit_status(child) == 0);
    CHECK(reads(in, "hello") && reads(in, ""));
}

int main(void) {
    signal(SIGPIPE, SIG_DFL);
    ends();
    capacity();
    named();
    return passed();
}
