/* SPDX-License-Identifier: Apache-2.0 */
/* A bad pointer gives EFAULT and changes nothing; a buffer that ends early is used as far as it goes. */
#include "check.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum {
    PAGE = 4096
};

static void paths(void) {
    static const long take_a_path[] = {SYS_open,    SYS_stat,     SYS_lstat,  SYS_access,
                                       SYS_mkdir,   SYS_rmdir,    SYS_unlink, SYS_chdir,
                                       SYS_chmod,   SYS_truncate, SYS_rename, SYS_link,
                                       SYS_symlink, SYS_statfs,   SYS_utime,  SYS_memfd_create};
    for (size_t i = 0; i < sizeof take_a_path / sizeof *take_a_path; i++)
        CHECK_FAILS(syscall(take_a_path[i], BAD_POINTER, 0, 0), EFAULT);
}

static void results(int fd) {
    CHECK(symlink("file", "link") == 0);
    CHECK_FAILS(syscall(SYS_fstat, fd, BAD_POINTER), EFAULT);
    CHECK_FAILS(syscall(SYS_stat, "file", "read-only memory"), EFAULT);
    CHECK_FAILS(syscall(SYS_statx, AT_FDCWD, "file", 0, 0, BAD_POINTER), EFAULT);
    CHECK_FAILS(syscall(SYS_fstatfs, fd, BAD_POINTER), EFAULT);
    CHECK_FAILS(syscall(SYS_getcwd, BAD_POINTER, PAGE), EFAULT);
    CHECK_FAILS(syscall(SYS_getdents64, open(".", O_RDONLY), BAD_POINTER, PAGE), EFAULT);
    CHECK_FAILS(readlink("link", BAD_POINTER, 9), EFAULT);
    CHECK_FAILS(fcntl(fd, F_GETLK, BAD_POINTER), EFAULT);
    CHECK_FAILS(ioctl(fd, FIONREAD, BAD_POINTER), EFAULT);
    CHECK_FAILS(futimens(fd, BAD_POINTER), EFAULT);
    CHECK_FAILS(sendfile(fd, fd, BAD_POINTER, 1), EFAULT);
}

static void buffers(int fd) {
    char *page = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(page + PAGE, PAGE, PROT_NONE) == 0);
    CHECK_FAILS(open(memset(page + PAGE - 3, 'x', 3), O_RDONLY), EFAULT);
    CHECK(read(fd, BAD_POINTER, 1) == 0 && write(fd, BAD_POINTER, 0) == 0);
    CHECK_FAILS(write(fd, BAD_POINTER, 1), EFAULT);
    CHECK_FAILS(write(STDOUT_FILENO, BAD_POINTER, 1), EFAULT);
    CHECK_FAILS(writev(fd, BAD_POINTER, 1), EFAULT);
    CHECK_FAILS(writev(fd, &(struct iovec){page, -1}, 1), EINVAL);
    CHECK(lseek(fd, 0, SEEK_END) == 0 && ftruncate(fd, 2 * PAGE) == 0);
    CHECK_FAILS(read(fd, page + PAGE, 1), EFAULT);
    CHECK(read(fd, page, 2 * PAGE) == PAGE && lseek(fd, 0, SEEK_CUR) == PAGE);
    CHECK(preadv(fd, (struct iovec[]){{page, 5}, {BAD_POINTER, 5}}, 2, 0) == 5);
    CHECK_FAILS(read(open("/dev/urandom", O_RDONLY), BAD_POINTER, 1), EFAULT);
    CHECK_FAILS(read(open("/proc/self/stat", O_RDONLY), BAD_POINTER, 1), EFAULT);
}

int main(void) {
    int fd = open("file", O_RDWR | O_CREAT, 0644);
    paths();
    results(fd);
    buffers(fd);
    return passed();
}
