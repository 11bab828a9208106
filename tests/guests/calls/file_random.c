/* SPDX-License-Identifier: Apache-2.0 */
/* Makes seeded random calls on a few names under the folder "tree", and prints each result and then all
 * that is left. It is a property test: the real kernel is the model. No path can leave the folder,
 * because links only ever point down. */
#include "check.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>

enum {
    STEPS = 4000,
    FIRST_FD = 10,
    FD_COUNT = 6,
    BYTES_MAX = 9000
};

#define PICK(...)                                                                                            \
    ({                                                                                                       \
        static const long options[] = {__VA_ARGS__};                                                         \
        options[below(sizeof options / sizeof *options)];                                                    \
    })

static unsigned seed = 1;
static char bytes[BYTES_MAX];

static long below(long bound) {
    return rand_r(&seed) % bound;
}

static void draw_path(char *path, int may_end_oddly) {
    static const char *const endings[] = {"/", "/.", "/..", "//"};
    *path++ = (char)('a' + below(6));
    for (long depth = PICK(0, 0, 0, 1, 1, 2); depth > 0; depth--)
        path += sprintf(path, "/%c", (char)('a' + below(3)));
    strcpy(path, may_end_oddly && below(8) == 0 ? endings[below(4)] : "");
}

static long digest(long size) {
    uint32_t hash = (uint32_t)size;
    for (long i = 0; i < size; i++)
        hash = hash * 31 + (uint8_t)bytes[i];
    return size < 0 ? -1 : (long)hash;
}

/* A folder's size and link count differ between real file systems. */
static long describe(int result, const struct stat *status) {
    if (result < 0)
        return -1;
    return S_ISDIR(status->st_mode)
               ? status->st_mode
               : (status->st_size * 100 + (long)status->st_nlink) << 16 | status->st_mode;
}

static long open_as(int folder, const char *path, int fd) {
    long flags = PICK(O_RDONLY, O_WRONLY, O_RDWR, O_RDWR);
    flags |= PICK(0, 0, O_CREAT, O_CREAT, O_CREAT | O_EXCL, O_DIRECTORY, O_PATH);
    flags |= PICK(0, 0, 0, O_TRUNC, O_APPEND, O_NOFOLLOW);
    int opened = openat(folder, path, (int)flags, 0666);
    return opened < 0 || dup2(opened, fd) < 0 ? -1 : close(opened);
}

static int is_regular(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

static void step(void) {
    char path[32], other[32], plain[32];
    struct stat status;
    draw_path(path, 1);
    draw_path(other, 0);
    draw_path(plain, 0);
    int fd = FIRST_FD + (int)below(FD_COUNT), at = below(8) == 0 ? fd : AT_FDCWD;
    long size = below(BYTES_MAX), offset = below(BYTES_MAX);
    memset(bytes, (int)below(256), size);
    dprintf(STDOUT_FILENO, "%s %s %s %d %d ", path, plain, other, fd, at);
    switch (below(22)) {
    case 0 ... 3:
        SHOW(open_as(at, path, fd));
        break;
    case 4:
        SHOW(mkdirat(at, path, 0777));
        break;
    case 5 ... 6:
        SHOW(unlinkat(at, path, 0));
        break;
    case 7:
        SHOW(unlinkat(at, path, AT_REMOVEDIR));
        break;
    case 8 ... 9:
        /* Which error wins when a name also ends in a slash depends on the version of Linux. */
        SHOW(renameat2(at, plain, AT_FDCWD, other, PICK(0, 0, RENAME_NOREPLACE, RENAME_EXCHANGE)));
        break;
    case 10:
        SHOW(linkat(at, plain, AT_FDCWD, path, PICK(0, AT_SYMLINK_FOLLOW)));
        break;
    case 11:
        SHOW(below(3) ? digest(readlinkat(at, path, bytes, 9)) : symlinkat(plain, at, path));
        break;
    case 12:
        SHOW(fchmodat(at, plain, PICK(0700, 0700, 0700, 0700, 0755, 0500, 0300, 0600), 0));
        break;
    case 13:
        SHOW(describe(fstatat(at, path, &status, PICK(0, AT_SYMLINK_NOFOLLOW)), &status));
        break;
    case 14:
        SHOW(describe(fstat(fd, &status), &status));
        break;
    case 15:
        SHOW(write(fd, bytes, size));
        break;
    case 16:
        SHOW(pwrite(fd, bytes, size, offset));
        break;
    case 17:
        SHOW(digest(read(fd, bytes, size)));
        break;
    case 18:
        SHOW(digest(pread(fd, bytes, size, offset)));
        break;
    case 19:
        SHOW(is_regular(fd) ? lseek(fd, offset - size / 2, PICK(SEEK_SET, SEEK_CUR, SEEK_END)) : 0);
        break;
    case 20:
        SHOW(below(2) ? truncate(path, size) : ftruncate(fd, size));
        break;
    default:
        SHOW(faccessat(at, path, (int)below(8), 0));
    }
}

static void print_tree(void) {
    struct dirent **entries;
    struct stat status;
    int count = scandir(".", &entries, NULL, alphasort);
    for (int i = 2; i < count; i++) {
        const char *name = entries[i]->d_name;
        show_result(name, describe(lstat(name, &status), &status));
        if (S_ISLNK(status.st_mode))
            continue;
        CHECK(chmod(name, 0700) == 0);
        if (S_ISREG(status.st_mode)) {
            int fd = open(name, O_RDONLY);
            while (SHOW(digest(read(fd, bytes, sizeof bytes))) > 0)
                continue;
            close(fd);
        } else if (chdir(name) == 0) {
            print_tree();
            CHECK(chdir("..") == 0);
        }
    }
}

int main(int argc, char **argv) {
    if (argc > 1)
        seed = (unsigned)atoi(argv[1]);
    umask(022);
    CHECK((mkdir("tree", 0755) == 0 || errno == EEXIST) && chdir("tree") == 0);
    for (int i = 0; i < STEPS; i++)
        step();
    CHECK(chmod(getcwd(bytes, sizeof bytes), 0700) == 0);
    print_tree();
    return passed();
}
