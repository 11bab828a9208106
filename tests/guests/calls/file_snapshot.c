/* SPDX-License-Identifier: Apache-2.0 */
/* Prepares files before its first thread starts, checks them after, and then spoils them all. Every trial
 * passes only if it starts with the files as they were. */
#include "check.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    PAGE = 4096,
    FAR = 1 << 20
};

static int written, patched, mapped, doomed, given;
static char *file_memory, *shared_memory;
static char given_bytes[64];

static int holds(int fd, off_t offset, const char *bytes, ssize_t size) {
    char found[64] = "";
    return pread(fd, found, size, offset) >= 0 && memcmp(found, bytes, size) == 0;
}

static int prepare(const char *name) {
    int fd = open(name, O_RDWR | O_CREAT | O_EXCL, 0644);
    CHECK(write(fd, "start", 5) == 5 && pwrite(fd, "far", 3, FAR) == 3);
    return fd;
}

static void check_prepared(int fd) {
    struct stat status;
    CHECK(holds(fd, 0, "start\0\0", 7) && holds(fd, PAGE, "\0\0", 2) && holds(fd, FAR, "far", 3));
    CHECK(lseek(fd, 0, SEEK_CUR) == 5 && fstat(fd, &status) == 0 && status.st_size == FAR + 3 &&
          status.st_nlink == 1);
}

static void *append(void *text) {
    return write(written, text, strlen(text)) > 0 ? text : NULL;
}

static void spoil(void) {
    int fresh = open("fresh", O_RDWR | O_CREAT | O_EXCL, 0644);
    CHECK(pwrite(fresh, "x", 1, 3) == 1 && holds(fresh, 0, "\0\0\0x", 4) && write(fresh, "abc", 3) == 3);
    CHECK(pwrite(patched, "xx", 2, PAGE) == 2 && ftruncate(written, FAR + 1) == 0);
    CHECK(flock(open("written", O_RDONLY), LOCK_EX | LOCK_NB) == 0);
    CHECK(unlink("doomed") == 0 && close(doomed) == 0 && prepare("heir") >= 0);
    CHECK(pwrite(given, "spoilt", 6, 0) == 6 && rename("given.txt", "taken.txt") == 0);
    CHECK(mkdir("folder", 0755) == 0 && chdir("folder") == 0);
    file_memory[5] = shared_memory[0] = shared_memory[PAGE] = 'x';
}

int main(void) {
    written = prepare("written");
    patched = prepare("patched");
    mapped = prepare("mapped");
    doomed = prepare("doomed");
    given = open("given.txt", O_RDWR | O_CREAT, 0644);
    CHECK(read(given, given_bytes, sizeof given_bytes) >= 0);
    file_memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, mapped, 0);
    shared_memory = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    shared_memory[0] = 's';

    pthread_t threads[2];
    pthread_create(&threads[0], NULL, append, "");
    check_prepared(written);
    check_prepared(patched);
    check_prepared(mapped);
    check_prepared(doomed);
    CHECK(shared_memory[0] == 's' && shared_memory[PAGE] == 0 &&
          holds(given, 0, given_bytes, sizeof given_bytes));
    pthread_create(&threads[1], NULL, append, "more");
    spoil();
    CHECK(pthread_join(threads[0], NULL) == 0 && pthread_join(threads[1], NULL) == 0);
    return passed();
}
