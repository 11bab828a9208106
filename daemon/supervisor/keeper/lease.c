/* SPDX-License-Identifier: Apache-2.0 */
/* A keeper holds a lock on each of its folders, so one that can be locked has been abandoned. */
#include "daemon/supervisor/keeper/lease.h"

#include <fcntl.h>
#include <sys/file.h>

#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"
#include "protocol/base/path.h"
#include "protocol/base/text.h"

#define NAME_PREFIX "job-"

static int lock_folder(const char *path, int operation) {
    HS_AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 || flock(fd, operation) < 0 ? -1 : HS_TAKE_FD(fd);
}

static void remove_abandoned(const char *parent, void (*remove)(const char *path)) {
    HS_AUTO_FOLDER DIR *entries = opendir(parent);
    for (struct dirent *entry; (entry = hs_folder_next(entries));) {
        if (!hs_text_after(entry->d_name, NAME_PREFIX))
            continue;
        HS_AUTO_FREE char *path = hs_path_join(parent, entry->d_name);
        HS_AUTO_CLOSE int lock = lock_folder(path, LOCK_EX | LOCK_NB);
        if (lock >= 0)
            remove(path);
    }
}

int hs_lease_init(hs_lease *lease, const char *parent, void (*remove)(const char *path), hs_error *err) {
    /* Or another keeper could take ours for abandoned before it is locked. */
    HS_AUTO_CLOSE int parent_lock = lock_folder(parent, LOCK_EX);
    if (parent_lock >= 0)
        remove_abandoned(parent, remove);

    HS_AUTO_FREE char *path = hs_path_join(parent, NAME_PREFIX "XXXXXX");
    int fd = mkdtemp(path) ? lock_folder(path, LOCK_SH) : -1;
    if (fd < 0)
        return hs_error_set(err, -errno, "create a folder in %s", parent);
    *lease = (hs_lease){.path = HS_TAKE(path), .fd = fd, .remove = remove};
    return 0;
}

void hs_lease_done(hs_lease *lease) {
    if (!lease->path)
        return;
    lease->remove(lease->path);
    hs_closep(&lease->fd);
    free(HS_TAKE(lease->path));
}
