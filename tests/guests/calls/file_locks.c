/* SPDX-License-Identifier: Apache-2.0 */
/* Record locks of processes and of open files, and flock. */
#include "check.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/wait.h>

static struct flock found;

static int lock(int fd, int command, short type, off_t start, off_t length) {
    found = (struct flock){.l_type = type, .l_start = start, .l_len = length};
    return fcntl(fd, command, &found);
}

static int finds(int fd, off_t at, short type, off_t start, off_t length) {
    return lock(fd, F_OFD_GETLK, F_WRLCK, at, 1) == 0 && found.l_type == type &&
           (type == F_UNLCK || (found.l_start == start && found.l_len == length));
}

static int open_again(void) {
    return open("locked", O_RDWR | O_CREAT, 0644);
}

static void ranges(int a, int b) {
    CHECK(lock(a, F_OFD_SETLK, F_WRLCK, 10, 10) == 0 && lock(a, F_OFD_SETLK, F_WRLCK, 30, -10) == 0);
    CHECK(finds(b, 12, F_WRLCK, 10, 20) && found.l_pid == -1);
    CHECK(lock(a, F_OFD_SETLK, F_RDLCK, 14, 2) == 0);
    CHECK(finds(b, 12, F_WRLCK, 10, 4) && finds(b, 15, F_RDLCK, 14, 2) && finds(b, 16, F_WRLCK, 16, 14));
    CHECK(lock(b, F_OFD_SETLK, F_RDLCK, 14, 2) == 0);
    CHECK_FAILS(lock(b, F_OFD_SETLK, F_RDLCK, 14, 3), EAGAIN);
    CHECK_FAILS(lock(a, F_SETLK, F_WRLCK, 0, 0), EAGAIN);
    CHECK_FAILS(lock(a, F_SETLK, F_WRLCK, -1, 1), EINVAL);
    CHECK(close(a) == 0 && finds(b, 12, F_UNLCK, 0, 0) && close(b) == 0);
}

static void any_close_unlocks(int a, int b) {
    CHECK(lock(a, F_SETLK, F_WRLCK, 5, 0) == 0 && finds(b, 99, F_WRLCK, 5, 0) && found.l_pid == getpid());
    CHECK(close(open_again()) == 0 && finds(b, 99, F_UNLCK, 0, 0));
    CHECK_FAILS(lock(open("locked", O_RDONLY), F_SETLK, F_WRLCK, 0, 0), EBADF);
}

static void whole_files(int a, int b) {
    int status;
    CHECK(flock(a, LOCK_SH) == 0 && flock(b, LOCK_SH) == 0 && finds(b, 0, F_UNLCK, 0, 0));
    CHECK_FAILS(flock(b, LOCK_EX | LOCK_NB), EWOULDBLOCK);
    if (fork() == 0)
        _exit(flock(b, LOCK_EX) != 0);
    sched_yield();
    CHECK(flock(a, LOCK_UN) == 0 && wait(&status) > 0 && status == 0);
    CHECK_FAILS(flock(a, LOCK_SH | LOCK_NB), EWOULDBLOCK);
}

/* Whichever process closes the cycle is refused, and lets the other go on. */
static int is_refused(int fd, off_t wanted) {
    int refused = lock(fd, F_SETLKW, F_WRLCK, wanted, 1) < 0 && errno == EDEADLK;
    lock(fd, F_SETLK, F_UNLCK, 0, 0);
    return refused;
}

static void deadlock(int fd) {
    int status;
    CHECK(lock(fd, F_SETLK, F_WRLCK, 0, 1) == 0);
    if (fork() == 0)
        _exit(lock(fd, F_SETLK, F_WRLCK, 1, 1) < 0 ? 9 : is_refused(fd, 0));
    while (finds(fd, 1, F_UNLCK, 0, 0))
        sched_yield();
    int refused = is_refused(fd, 1);
    CHECK(wait(&status) > 0 && refused + WEXITSTATUS(status) == 1);
}

int main(void) {
    ranges(open_again(), open_again());
    any_close_unlocks(open_again(), open_again());
    whole_files(open_again(), open_again());
    deadlock(open_again());
    return passed();
}
