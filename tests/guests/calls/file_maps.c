/* SPDX-License-Identifier: Apache-2.0 */
/* Mappings of files and of shared memory agree with read and write. */
#include "check.h"

#include <fcntl.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    BOTH = PROT_READ | PROT_WRITE
};

static char byte_at(int fd, off_t offset) {
    char byte = '?';
    return pread(fd, &byte, 1, offset) == 1 ? byte : '?';
}

static void files(void) {
    int fd = open("given.txt", O_RDWR | O_CREAT, 0644);
    CHECK(ftruncate(fd, 2 * PAGE) == 0);
    char *shared = mmap(NULL, 2 * PAGE, BOTH, MAP_SHARED, fd, 0);
    char *private = mmap(NULL, PAGE, BOTH, MAP_PRIVATE, fd, PAGE);
    SHOW(shared[0]);
    shared[1] = 's';
    CHECK(byte_at(fd, 1) == 's');
    CHECK(pwrite(fd, "w", 1, PAGE) == 1 && shared[PAGE] == 'w' && private[0] == 'w');
    private[0] = 'p';
    CHECK(byte_at(fd, PAGE) == 'w');
    CHECK(ftruncate(fd, 1) == 0 && ftruncate(fd, PAGE) == 0 && shared[1] == 0);
    shared[2] = 'k';

    int reader = open("given.txt", O_RDONLY), writer = open("given.txt", O_WRONLY);
    CHECK_FAILS(mmap(NULL, PAGE, BOTH, MAP_SHARED, reader, 0), EACCES);
    CHECK_FAILS(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, writer, 0), EACCES);
    CHECK_FAILS(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open(".", O_RDONLY), 0), ENODEV);
    CHECK(unlink("given.txt") == 0 && close(fd) == 0 && close(reader) == 0 && close(writer) == 0);

    int dirty = 0;
    for (int i = 0; i < 100; i++) {
        char *memory = mmap(NULL, PAGE, BOTH, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        dirty += memory[2]++;
        munmap(memory, PAGE);
    }
    CHECK(dirty == 0 && shared[2] == 'k');
}

static void seals(void) {
    int fd = memfd_create("sealed", MFD_ALLOW_SEALING);
    CHECK(write(fd, "ab", 2) == 2 && fcntl(fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK) == 0);
    CHECK_FAILS(write(fd, "c", 1), EPERM);
    CHECK_FAILS(ftruncate(fd, 1), EPERM);
    CHECK(pwrite(fd, "A", 1, 0) == 1 && fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SEAL) == 0);
    CHECK_FAILS(mmap(NULL, PAGE, BOTH, MAP_SHARED, fd, 0), EPERM);
    CHECK_FAILS(fcntl(fd, F_ADD_SEALS, F_SEAL_GROW), EPERM);
    CHECK(*(char *)mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0) == 'A');
    SHOW(fcntl(fd, F_GET_SEALS));
}

int main(void) {
    files();
    seals();
    CHECK(*(char *)mmap(NULL, PAGE, BOTH, MAP_PRIVATE, open("/dev/zero", O_RDWR), 0) == 0);
    return passed();
}
