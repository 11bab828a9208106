/* SPDX-License-Identifier: Apache-2.0 */
/* Connects to, locks and creates the control socket. */
#include "protocol/control/endpoint.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"

/* Returns a socket that is bound or connected to path. A long path is reached through a descriptor of
 * its folder. */
static int open_socket(const char *path, bool server) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int room = sizeof address.sun_path;
    HS_AUTO_CLOSE int folder_fd = -1;
    if (snprintf(address.sun_path, room, "%s", path) >= room) {
        const char *name = basename(path);
        HS_AUTO_FREE char *folder = hs_strndup(path, (size_t)(name - path));
        folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (folder_fd < 0)
            return -errno;
        if (snprintf(address.sun_path, room, "/proc/self/fd/%d/%s", folder_fd, name) >= room)
            return -ENAMETOOLONG;
    }
    HS_AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (server ? SOCK_NONBLOCK : 0), 0);
    if (fd < 0 || (server ? bind : connect)(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return -errno;
    return HS_TAKE_FD(fd);
}

int hs_endpoint_connect(const char *path, hs_error *err) {
    int fd = open_socket(path, false);
    if (fd == -ENOENT || fd == -ECONNREFUSED)
        return hs_error_say(err, -ESRCH, "no daemon is listening on %s", path);
    return fd < 0 ? hs_error_set(err, fd, "connect to %s", path) : fd;
}

static char *lock_path(const char *path) {
    return hs_format("%s.lock", path);
}

int hs_endpoint_lock(const char *path, hs_error *err) {
    HS_AUTO_FREE char *name = lock_path(path);
    HS_AUTO_CLOSE int fd = open(name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return hs_error_set(err, -errno, "open %s", name);
    int r = flock(fd, LOCK_EX | LOCK_NB) < 0 ? -errno : 0;
    if (r < 0 && r != -EWOULDBLOCK)
        return hs_error_set(err, r, "lock %s", name);

    /* A file that its last holder has just removed locks nothing. */
    struct stat status;
    if (r < 0 || fstat(fd, &status) < 0 || status.st_nlink == 0)
        return hs_error_say(err, -EWOULDBLOCK, "another daemon holds %s", name);
    return HS_TAKE_FD(fd);
}

int hs_endpoint_listen(const char *path, mode_t mode, hs_error *err) {
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISSOCK(status.st_mode))
        (void)unlink(path);
    HS_AUTO_CLOSE int fd = open_socket(path, true);
    if (fd < 0 || chmod(path, mode) < 0 || listen(fd, SOMAXCONN) < 0)
        return hs_error_set(err, fd < 0 ? fd : -errno, "listen on %s", path);
    return HS_TAKE_FD(fd);
}

void hs_endpoint_remove(const char *path) {
    HS_AUTO_FREE char *name = lock_path(path);
    (void)unlink(path);
    (void)unlink(name);
}
