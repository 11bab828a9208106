/* SPDX-License-Identifier: Apache-2.0 */
/* A file holds the saved bytes and nothing else. */
#include "backends/sim/actor/spawn/storage.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"

static char *path_of(const char *folder, const hs_local *local) {
    return hs_format("%s/%" PRIu32 ".saved", folder, local->actor);
}

int hs_storage_read(const char *folder, hs_local *local, hs_error *err) {
    HS_AUTO_FREE char *path = path_of(folder, local), *bytes = NULL;
    size_t size, wanted = hs_system.roles[local->actor]->saved_size;
    int r = hs_read_file(path, HS_ACTOR_BYTES_MAX, &bytes, &size, err);
    if (r < 0)
        return r == -ENOENT ? 0 : r;
    if (size != wanted)
        return hs_error_say(err, -EINVAL,
                            "%s has %zu bytes, and this actor saves %zu; is it another model's?", path, size,
                            wanted);
    memcpy(hs_local_saved(local), bytes, size);
    local->has_saved = true;
    return 0;
}

int hs_storage_write(const char *folder, const hs_local *local, hs_error *err) {
    HS_AUTO_FREE char *path = path_of(folder, local), *draft = hs_format("%s.new", path);
    HS_AUTO_CLOSE int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    int r =
        fd < 0 ? -errno : hs_write_full(fd, hs_local_saved(local), hs_system.roles[local->actor]->saved_size);
    if (r < 0)
        return hs_error_set(err, r, "write %s", draft);
    HS_AUTO_CLOSE int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd < 0 || fsync(fd) < 0 || rename(draft, path) < 0 || fsync(folder_fd) < 0)
        return hs_error_set(err, -errno, "save %s", path);
    return 0;
}
