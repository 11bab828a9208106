/* SPDX-License-Identifier: Apache-2.0 */
/* Names and attributes: links, listings, the working directory, permissions and times. */
#include "check.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <utime.h>

static struct stat status;

static void links(void) {
    char text[PATH_MAX + 1] = "";
    int fd = open("first", O_RDWR | O_CREAT, 0666);
    CHECK(link("first", "second") == 0 && fstat(fd, &status) == 0 && status.st_nlink == 2);
    ino_t inode = status.st_ino;
    CHECK(symlink("second", "pointer") == 0 && stat("pointer", &status) == 0 && status.st_ino == inode);
    CHECK(readlink("pointer", text, 3) == 3 && strcmp(text, "sec") == 0);
    CHECK_FAILS(readlink("first", text, 3), EINVAL);
    CHECK_FAILS(open("pointer", O_RDONLY | O_NOFOLLOW), ELOOP);
    CHECK(unlink("first") == 0 && unlink("second") == 0 && fstat(fd, &status) == 0 && status.st_nlink == 0);
    CHECK(write(fd, "still open", 10) == 10);
    CHECK(symlink("loop", "loop") == 0);
    CHECK_FAILS(stat("loop", &status), ELOOP);
    CHECK_FAILS(stat(memset(text, 'x', NAME_MAX + 1), &status), ENAMETOOLONG);
    CHECK_FAILS(stat(memset(text, '/', PATH_MAX), &status), ENAMETOOLONG);
    CHECK_FAILS(stat("", &status), ENOENT);

    fd = open(".", O_TMPFILE | O_RDWR, 0600);
    snprintf(text, sizeof text, "/proc/self/fd/%d", fd);
    CHECK(write(fd, "abc", 3) == 3 && linkat(AT_FDCWD, text, AT_FDCWD, "named", AT_SYMLINK_FOLLOW) == 0);
    CHECK(stat("named", &status) == 0 && status.st_size == 3 && status.st_nlink == 1);
}

static void listings(void) {
    enum {
        COUNT = 3000
    };
    int made = 0, removed = 0;
    CHECK(mkdir("many", 0755) == 0);
    DIR *folder = opendir("many");
    for (char name[32]; made < COUNT; made++) {
        snprintf(name, sizeof name, "file number %d", made);
        if (mknodat(dirfd(folder), name, S_IFREG | 0644, 0) < 0)
            break;
    }
    CHECK(made == COUNT);
    for (const struct dirent *entry; (entry = readdir(folder));)
        removed += entry->d_type == DT_REG && fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
                   status.st_ino == entry->d_ino && unlinkat(dirfd(folder), entry->d_name, 0) == 0;
    CHECK(removed == COUNT);

    char records[64];
    CHECK(lseek(dirfd(folder), 0, SEEK_SET) == 0);
    CHECK_FAILS(read(dirfd(folder), records, 1), EISDIR);
    CHECK_FAILS(syscall(SYS_getdents64, dirfd(folder), records, 8), EINVAL);
    CHECK(syscall(SYS_getdents, dirfd(folder), records, sizeof records) == 48);
    CHECK(records[18] == '.' && records[23] == DT_DIR);
}

static void working_directory(void) {
    char start[PATH_MAX], here[PATH_MAX];
    int home = open(".", O_PATH);
    CHECK(getcwd(start, sizeof start) && mkdir("old", 0755) == 0 && chdir("old") == 0);
    CHECK(renameat(home, "old", home, "new") == 0);
    CHECK(getcwd(here, sizeof here) && strcmp(here + strlen(start), "/new") == 0);
    CHECK(!getcwd(here, 2) && errno == ERANGE);
    CHECK(rmdir("../new") == 0 && !getcwd(here, sizeof here) && errno == ENOENT);
    CHECK_FAILS(creat("orphan", 0644), ENOENT);
    CHECK(fchdir(home) == 0);
    CHECK_FAILS(chdir("named"), ENOTDIR);
    CHECK_FAILS(rename("named", "other/"), ENOTDIR);
    CHECK_FAILS(rename("named/", "other"), ENOTDIR);
    CHECK_FAILS(rename("many/.", "other"), EBUSY);
    CHECK(rename("many/", "other/") == 0);
}

static void permissions(void) {
    umask(027);
    CHECK(umask(027) == 027);
    int fd = creat("guarded", 0477);
    CHECK(write(fd, "x", 1) == 1 && stat("guarded", &status) == 0 && status.st_mode == (S_IFREG | 0450));
    CHECK(status.st_uid == getuid() && status.st_gid == getgid());
    CHECK_FAILS(open("guarded", O_WRONLY), EACCES);
    CHECK_FAILS(access("guarded", X_OK), EACCES);
    CHECK(fchmod(fd, 0700) == 0 && access("guarded", R_OK | W_OK | X_OK) == 0);
    CHECK(chown("guarded", getuid(), getgid()) == 0);
    CHECK_FAILS(chown("guarded", 0, -1), EPERM);
    CHECK_FAILS(mknod("device", S_IFCHR | 0600, 0x103), EPERM);
    CHECK_FAILS(creat("/usr/hairspring-test", 0644), EACCES);
    CHECK_FAILS(mkdir("/hairspring-test", 0755), EACCES);
    CHECK_FAILS(open("/etc/passwd", O_WRONLY), EACCES);
}

static void times(void) {
    struct statx extended;
    struct statvfs disk;
    CHECK(utime("guarded", &(struct utimbuf){1, 2}) == 0 && stat("guarded", &status) == 0);
    CHECK(status.st_atime == 1 && status.st_mtime == 2);
    CHECK(syscall(SYS_utimes, "guarded", (struct timeval[]){{3, 4}, {5, 6}}) == 0);
    CHECK(utimensat(AT_FDCWD, "guarded", (struct timespec[]){{7, 8}, {0, UTIME_OMIT}}, 0) == 0);
    CHECK(statx(AT_FDCWD, "guarded", 0, STATX_BASIC_STATS, &extended) == 0 && extended.stx_size == 1);
    CHECK(extended.stx_atime.tv_nsec == 8 && extended.stx_mtime.tv_sec == 5 &&
          extended.stx_mtime.tv_nsec == 6000);
    CHECK(truncate("guarded", 0) == 0 && stat("guarded", &status) == 0 && status.st_mtime > 5);
    CHECK(statvfs(".", &disk) == 0 && disk.f_bavail > 0 && !(disk.f_flag & ST_RDONLY));
}

int main(void) {
    links();
    listings();
    working_directory();
    permissions();
    times();
    return passed();
}
