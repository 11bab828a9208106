/* SPDX-License-Identifier: Apache-2.0 */
/* The locks on the owners file, by which daemons share a store. */
#include <fcntl.h>
#include <unistd.h>

#include "daemon/store/sqlite/internal.h"
#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"

enum {
    OPENING_BYTE = 0 /* locked while a store is being opened */
};

int hs_sqlite_open_owners(const char *path, hs_error *err) {
    HS_AUTO_FREE char *owners_path = hs_format("%s" HS_OWNERS_SUFFIX, path);
    int fd = open(owners_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return fd < 0 ? hs_error_set(err, -errno, "open %s", owners_path) : fd;
}

static int lock_byte(int fd, const char *path, short type, uint64_t offset, hs_error *err) {
    struct flock lock = {.l_type = type, .l_start = (off_t)offset, .l_len = 1};
    if (TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLKW, &lock)) < 0)
        return hs_error_set(err, -errno, "lock %s" HS_OWNERS_SUFFIX, path);
    return 0;
}

int hs_sqlite_lock_opening(const hs_sqlite *self, const char *path, short type, hs_error *err) {
    return lock_byte(self->owners_fd, path, type, OPENING_BYTE, err);
}

int hs_sqlite_lock_owner(const char *path, uint64_t owner, hs_error *err) {
    HS_AUTO_CLOSE int fd = hs_sqlite_open_owners(path, err);
    if (fd < 0 || lock_byte(fd, path, F_WRLCK, owner, err) < 0)
        return hs_error_code(err->code);
    return HS_TAKE_FD(fd);
}

int hs_sqlite_is_alive(hs_db *db, uint64_t owner, hs_error *err) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)owner, .l_len = 1};
    return fcntl(hs_sqlite_of(db)->owners_fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}
