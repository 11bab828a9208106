/* SPDX-License-Identifier: Apache-2.0 */
/* Reading, writing, seeking and resizing regular files. */
#include "check.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>

static int holds(int fd, const char *bytes, ssize_t size) {
    char found[64];
    return pread(fd, found, sizeof found, 0) == size && memcmp(found, bytes, size) == 0;
}

static void offsets(void) {
    char bytes[8];
    int fd = open("offsets", O_RDWR | O_CREAT | O_EXCL, 0644), unread;
    CHECK(write(fd, "abcdef", 6) == 6);
    CHECK(read(fd, bytes, 1) == 0);
    CHECK(lseek(fd, -4, SEEK_CUR) == 2);
    CHECK(ioctl(fd, FIONREAD, &unread) == 0 && unread == 4);
    CHECK(pwrite(fd, "X", 1, 8) == 1);
    CHECK(read(fd, bytes, 2) == 2 && memcmp(bytes, "cd", 2) == 0);
    CHECK(holds(fd, "abcdef\0\0X", 9));
    CHECK(lseek(fd, 0, SEEK_HOLE) == 9);
    CHECK_FAILS(lseek(fd, 9, SEEK_DATA), ENXIO);
    CHECK_FAILS(lseek(fd, -10, SEEK_END), EINVAL);
    CHECK_FAILS(pread(fd, bytes, 1, -1), EINVAL);
    CHECK_FAILS(lseek(STDOUT_FILENO, 0, SEEK_CUR), ESPIPE);
    CHECK_FAILS(pwrite(STDOUT_FILENO, "x", 1, 0), ESPIPE);
    CHECK(!isatty(fd) && errno == ENOTTY);

    int appender = open("offsets", O_WRONLY | O_APPEND);
    CHECK(pwrite(appender, "Y", 1, 0) == 1 && lseek(appender, 0, SEEK_CUR) == 0);
    CHECK(write(appender, "Z", 1) == 1 && lseek(appender, 0, SEEK_CUR) == 11);
    CHECK_FAILS(read(appender, bytes, 1), EBADF);
    CHECK(holds(fd, "abcdef\0\0XYZ", 11));
}

static void vectors(void) {
    char a[2], b[9];
    struct iovec out[] = {{"one", 3}, {NULL, 0}, {"two", 3}}, in[] = {{a, sizeof a}, {b, sizeof b}};
    int fd = open("vectors", O_RDWR | O_CREAT, 0644);
    CHECK(writev(fd, out, 3) == 6);
    CHECK(pwritev2(fd, out, 1, -1, 0) == 3);
    CHECK(preadv(fd, in, 2, 1) == 8 && memcmp(a, "ne", 2) == 0 && memcmp(b, "twoone", 6) == 0);
    CHECK(readv(fd, in, 0) == 0);
}

static void sizes(void) {
    struct stat status;
    char byte = 1;
    int fd = open("sizes", O_RDWR | O_CREAT, 0644);
    CHECK(write(fd, "abcdef", 6) == 6);
    CHECK(ftruncate(fd, 2) == 0 && truncate("sizes", 4) == 0 && holds(fd, "ab\0\0", 4));
    CHECK(fallocate(fd, 0, 2, 4) == 0 && holds(fd, "ab\0\0\0\0", 6));
    CHECK(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 1, 99) == 0 &&
          holds(fd, "a\0\0\0\0\0", 6));
    CHECK(pwrite(fd, "!", 1, 5L << 30) == 1 && fstat(fd, &status) == 0 && status.st_size == (5L << 30) + 1);
    CHECK(pread(fd, &byte, 1, 4L << 30) == 1 && byte == 0);
    CHECK(close(open("sizes", O_WRONLY | O_TRUNC)) == 0 && holds(fd, "", 0));
    CHECK(fsync(fd) == 0 && fdatasync(fd) == 0);
    CHECK_FAILS(fsync(STDOUT_FILENO), EINVAL);
    CHECK_FAILS(ftruncate(open("sizes", O_RDONLY), 0), EINVAL);
    CHECK_FAILS(truncate(".", 0), EISDIR);
}

static void sending(void) {
    int in = open("in", O_RDWR | O_CREAT, 0644), out = open("out", O_RDWR | O_CREAT, 0644);
    off_t offset = 1;
    CHECK(pwrite(in, "sent\n", 5, 0) == 5);
    CHECK(sendfile(out, in, &offset, 2) == 2 && offset == 3);
    CHECK(sendfile(out, in, NULL, 99) == 5 && holds(out, "ensent\n", 7));
    CHECK(sendfile(out, in, NULL, 99) == 0);
    CHECK(sendfile(STDOUT_FILENO, in, &(off_t){0}, 99) == 5);
    CHECK(ftruncate(in, 3 << 20) == 0 && sendfile(out, in, &(off_t){0}, 4 << 20) == 3 << 20);
}

static void size_limit(void) {
    int fd = open("limited", O_RDWR | O_CREAT, 0644);
    CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, 4}) == 0);
    CHECK(write(fd, "abcdef", 6) == 4);
    CHECK_FAILS(write(fd, "g", 1), EFBIG);
    CHECK_FAILS(ftruncate(fd, 5), EFBIG);
}

int main(void) {
    offsets();
    vectors();
    sizes();
    sending();
    size_limit();
    return passed();
}
