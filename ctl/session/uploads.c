/* SPDX-License-Identifier: Apache-2.0 */
/* Reads a history's file, or finds a path by which the sandbox can. */
#include "ctl/session/uploads.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/base/containers.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"
#include "protocol/job/history.h"

static int write_copy(const char *bytes, size_t size, char ***copies, hs_error *err) {
    const char *folder = getenv("TMPDIR") ?: "";
    HS_AUTO_FREE char *path = hs_format("%s/hairspring-history.XXXXXX", *folder == '/' ? folder : "/tmp");
    HS_AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return hs_error_set(err, -errno, "create %s", path);
    arrput(*copies, hs_strdup(path));
    int r = hs_write_full(fd, bytes, size);
    return r < 0 ? hs_error_set(err, r, "write %s", path) : 0;
}

/* NULL unless it is a regular file of over bytes_max that has a name. */
static char *path_if_large(const char *name, size_t bytes_max) {
    struct stat status;
    bool is_large = stat(name, &status) == 0 && S_ISREG(status.st_mode) && (size_t)status.st_size > bytes_max;
    return is_large ? realpath(name, NULL) : NULL;
}

int hs_upload_open(const char *name, size_t bytes_max, char ***copies, json_object **ret, hs_error *err) {
    bool is_input = hs_text_is(name, "-");
    HS_AUTO_FREE char *path = is_input ? NULL : path_if_large(name, bytes_max), *bytes = NULL;
    size_t size = 0;
    int r = path       ? 0
            : is_input ? hs_read_all(STDIN_FILENO, "standard input", HS_HISTORY_BYTES_MAX, &bytes, &size, err)
                       : hs_read_file(name, HS_HISTORY_BYTES_MAX, &bytes, &size, err);
    if (r < 0 || (size > bytes_max && (r = write_copy(bytes, size, copies, err)) < 0))
        return r;

    *ret = hs_new_object();
    hs_set_text(*ret, "name", name);
    if (path || size > bytes_max)
        hs_set_text(*ret, "path", path ?: arrlast(*copies));
    else
        hs_set(*ret, "bytes", hs_new_bytes(bytes, size));
    return 0;
}

void hs_upload_remove_copies(char **copies) {
    HS_FOREACH(path, copies)
        (void)unlink(*path);
    hs_texts_free(copies);
}
