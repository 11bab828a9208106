/* SPDX-License-Identifier: Apache-2.0 */
/* Descriptors: their numbers, flags and limit, and what fork and exec do with them. */
#include "check.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    KEPT = 20,
    DROPPED = 21
};

static void numbers(void) {
    CHECK(open("file", O_RDWR | O_CREAT | O_CLOEXEC, 0644) == 3);
    CHECK(dup(3) == 4 && dup(3) == 5 && close(4) == 0 && dup(3) == 4);
    CHECK(write(4, "ab", 2) == 2 && lseek(5, 0, SEEK_CUR) == 2);
    CHECK(fcntl(3, F_GETFD) == FD_CLOEXEC && fcntl(4, F_GETFD) == 0);
    CHECK(dup2(3, 3) == 3 && fcntl(3, F_GETFD) == FD_CLOEXEC);
    CHECK(fcntl(3, F_DUPFD_CLOEXEC, 10) == 10 && fcntl(3, F_DUPFD, 10) == 11);
    CHECK(ioctl(10, FIONCLEX) == 0 && fcntl(10, F_GETFD) == 0);
    CHECK(close_range(4, 10, CLOSE_RANGE_CLOEXEC) == 0 && fcntl(5, F_GETFD) == FD_CLOEXEC);
    CHECK(close_range(4, ~0U, 0) == 0);
    CHECK_FAILS(close(11), EBADF);
    CHECK_FAILS(dup3(3, 3, 0), EINVAL);
    CHECK_FAILS(dup2(9, 4), EBADF);
    CHECK_FAILS(dup2(3, -1), EBADF);
    CHECK_FAILS(fcntl(3, 9999), EINVAL);
}

static void flags(void) {
    struct stat status;
    SHOW(fcntl(3, F_GETFL));
    CHECK(fcntl(3, F_SETFL, O_APPEND | O_RDONLY) == 0 && ioctl(3, FIONBIO, &(int){1}) == 0);
    SHOW(fcntl(3, F_GETFL));
    int place = open("file", O_PATH | O_RDWR);
    SHOW(fcntl(place, F_GETFL));
    CHECK(fstat(place, &status) == 0 && status.st_size == 2);
    CHECK_FAILS(read(place, &status, 1), EBADF);
    CHECK_FAILS(fchmod(place, 0600), EBADF);
    CHECK_FAILS(openat(place, "below", O_RDONLY), ENOTDIR);
    CHECK_FAILS(openat(99, "file", O_RDONLY), EBADF);
}

static void children(const char *program) {
    int status;
    CHECK(dup2(3, KEPT) == KEPT && dup3(3, DROPPED, O_CLOEXEC) == DROPPED);
    if (fork() == 0) {
        execl(program, program, "child", (char *)NULL);
        _exit(1);
    }
    CHECK(wait(&status) > 0 && status == 0);
    CHECK(lseek(3, 0, SEEK_CUR) == 3);
}

static void limit(void) {
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){6, 6}) == 0 && dup(3) == 5);
    CHECK_FAILS(dup(3), EMFILE);
    CHECK_FAILS(creat("never", 0644), EMFILE);
    CHECK_FAILS(access("never", F_OK), ENOENT);
    CHECK_FAILS(dup2(3, 6), EBADF);
    CHECK_FAILS(fcntl(3, F_DUPFD, 6), EINVAL);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        CHECK(write(KEPT, "c", 1) == 1);
        CHECK_FAILS(close(DROPPED), EBADF);
        return 0;
    }
    numbers();
    flags();
    children(argv[0]);
    limit();
    return passed();
}
