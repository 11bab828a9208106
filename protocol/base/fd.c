/* SPDX-License-Identifier: Apache-2.0 */
/* Blocking reads and writes of descriptors and whole files. */
#include "protocol/base/fd.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/base/alloc.h"

void hs_closep(int *fd) {
    if (*fd < 0)
        return;
    int saved = errno;
    (void)close(HS_TAKE_FD(*fd));
    errno = saved;
}

ssize_t hs_read_full(int fd, void *bytes, size_t size) {
    size_t done = 0;
    while (done < size) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, (char *)bytes + done, size - done));
        if (got < 0)
            return -errno;
        if (got == 0)
            break;
        done += (size_t)got;
    }
    return (ssize_t)done;
}

int hs_write_full(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (put < 0)
            return -errno;
        done += (size_t)put;
    }
    return 0;
}

int hs_read_all(int fd, const char *name, size_t bytes_max, char **ret, size_t *ret_size, hs_error *err) {
    HS_AUTO_FREE char *bytes = NULL;
    size_t size = 0;
    for (size_t room = 4 * HS_KIB;; room *= 2) {
        room = HS_MIN(room, bytes_max + 1);
        bytes = hs_realloc(bytes, room + 1);
        ssize_t got = hs_read_full(fd, bytes + size, room - size);
        if (got < 0)
            return hs_error_set(err, (int)got, "read %s", name);
        size += (size_t)got;
        if (size > bytes_max)
            return hs_error_say(err, -EFBIG, "%s is larger than the limit of %zu bytes", name, bytes_max);
        if (size < room)
            break;
    }
    bytes[size] = '\0';
    *ret = HS_TAKE(bytes);
    if (ret_size)
        *ret_size = size;
    return 0;
}

int hs_read_file(const char *path, size_t bytes_max, char **ret, size_t *ret_size, hs_error *err) {
    HS_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return hs_error_set(err, -errno, "open %s", path);
    return hs_read_all(fd, path, bytes_max, ret, ret_size, err);
}

int hs_make_folders(const char *path, mode_t mode, hs_error *err) {
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        HS_AUTO_FREE char *folder = hs_strndup(path, (size_t)(end - path));
        if (mkdir(folder, mode) < 0 && errno != EEXIST)
            return hs_error_set(err, -errno, "create folder %s", folder);
    }
    return 0;
}
