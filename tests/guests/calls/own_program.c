/* SPDX-License-Identifier: Apache-2.0 */
/* /proc/self/exe follows the file, as a linker that maps and then renames its output needs. */
#include "check.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

static int is_named(const char *name) {
    char path[PATH_MAX] = "";
    return readlink("/proc/self/exe", path, sizeof path - 1) > 0 && strcmp(strrchr(path, '/'), name) == 0;
}

static int copy_self(int to) {
    return sendfile(to, open("/proc/self/exe", O_RDONLY), NULL, INT_MAX) > 0;
}

static int run_as(const char *role) {
    if (strcmp(role, "file") == 0) {
        CHECK(is_named("/linked") && rename("linked", "moved") == 0 && is_named("/moved"));
        CHECK(unlink("moved") == 0 && is_named("/moved (deleted)"));
        int memory = memfd_create("copy", MFD_CLOEXEC);
        CHECK(copy_self(memory));
        fexecve(memory, (char *[]){"again", "memory", NULL}, environ);
    } else if (strcmp(role, "memory") == 0) {
        CHECK(is_named("/memfd:copy (deleted)"));
        execl("/proc/self/exe", "again", "last", NULL);
    }
    return strcmp(role, "last") != 0;
}

int main(int argc, char **argv) {
    if (argc > 1)
        return run_as(argv[1]);
    int output = open("linking", O_RDWR | O_CREAT, 0755), status;
    CHECK(copy_self(output) && munmap(mmap(NULL, 1, PROT_WRITE, MAP_SHARED, output, 0), 1) == 0);
    CHECK(close(output) == 0 && rename("linking", "linked") == 0);
    if (fork() == 0)
        _exit(execl("./linked", "again", "file", NULL));
    CHECK(wait(&status) > 0 && status == 0);

    struct statvfs disk;
    CHECK(statvfs("/usr", &disk) == 0 && disk.f_bfree < disk.f_blocks - (1 << 10));
    return passed();
}
