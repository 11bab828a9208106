/* SPDX-License-Identifier: Apache-2.0 */
/* Writes whole files, and leaves no half of a new one behind. */
#include "ctl/session/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"

static int write_text(const char *path, const char *text, bool is_new) {
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (is_new ? O_EXCL : O_TRUNC), 0666);
    if (fd < 0)
        return -errno;
    int r = hs_write_full(fd, text, strlen(text));
    if (close(fd) < 0 && r == 0)
        r = -errno;
    if (r < 0 && is_new)
        (void)unlink(path);
    return r;
}

static int replace_text(const char *path, const char *text) {
    HS_AUTO_FREE char *draft = hs_format("%s.%d.tmp", path, getpid());
    int r = write_text(draft, text, true);
    if (r == 0 && rename(draft, path) < 0) {
        r = -errno;
        (void)unlink(draft);
    }
    return r;
}

int hs_file_write(const char *path, const char *text, hs_file_rule rule, hs_error *err) {
    int r = rule == HS_FILE_REPLACE ? replace_text(path, text) : write_text(path, text, rule == HS_FILE_NEW);
    return r < 0 ? hs_error_set(err, r, "write %s", path) : 0;
}
