/* SPDX-License-Identifier: Apache-2.0 */
/* `backup`: writes the copy of the store that the daemon sends. The file appears whole, or not at all. */
#include "ctl/commands/commands.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ctl/report/words.h"
#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"

typedef struct draft {
    int fd;
    char *path; /* NULL while it has no name */
    uint64_t size;
    int error; /* of the first write that failed, as a negative errno */
} draft;

static void on_event(void *context, const char *event, json_object *data) {
    draft *file = context;
    json_object *bytes = hs_get(data, "bytes");
    if (file->error)
        return;
    if (hs_text_is(event, "piece")) {
        size_t size = (size_t)json_object_get_string_len(bytes);
        file->error = hs_write_full(file->fd, json_object_get_string(bytes), size);
        file->size += size;
    } else if (hs_text_is(event, "restarting")) {
        file->error = ftruncate(file->fd, 0) < 0 || lseek(file->fd, 0, SEEK_SET) < 0 ? -errno : 0;
        file->size = 0;
    }
}

static int fill(hs_session *session, draft *file, const char *path, hs_error *err) {
    HS_AUTO_VALUE json_object *result = NULL;
    hs_call call = {HS_METHOD_STORE_BACKUP, .on_event = on_event, .context = file};
    if (hs_session_stream(session, call, &result, err) < 0)
        return hs_error_code(err->code);
    if (file->error || fsync(file->fd) < 0)
        return hs_error_set(err, file->error ?: -errno, "write %s", path);
    if (file->size != hs_get_u64(result, "size", 0))
        return hs_error_say(err, -EIO, "the daemon did not send the whole backup");
    return 0;
}

static void draft_done(draft *file) {
    if (file->path)
        (void)unlink(file->path);
    free(file->path);
    hs_closep(&file->fd);
}

/* One with no name goes with this process, however that ends. Not every file system has those. */
static int draft_init(draft *file, const char *folder, const char *path) {
    file->fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (file->fd >= 0 || errno != EOPNOTSUPP)
        return file->fd;
    HS_AUTO_FREE char *named = hs_format("%s.XXXXXX", path);
    file->fd = mkostemp(named, O_CLOEXEC);
    if (file->fd >= 0)
        file->path = HS_TAKE(named);
    return file->fd;
}

/* Where a file system cannot refuse to replace a file, as NFS cannot, a second name can be refused. */
static int rename_to_new(const char *from, const char *to) {
    int r = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
    return r < 0 && errno == EINVAL ? link(from, to) ?: unlink(from) : r;
}

static int publish(draft *file, const char *folder, const char *path) {
    HS_AUTO_FREE char *opened = hs_format("/proc/self/fd/%d", file->fd);
    if ((file->path ? rename_to_new(file->path, path)
                    : linkat(AT_FDCWD, opened, AT_FDCWD, path, AT_SYMLINK_FOLLOW)) < 0)
        return -errno;
    free(HS_TAKE(file->path));
    /* A folder may take files and yet not be readable. */
    HS_AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) < 0 && errno != EINVAL ? -errno : 0;
}

int hs_command_backup(hs_session *session, hs_error *err) {
    const char *path = session->args.operands[0];
    if (!*path || hs_text_is(path, "-"))
        return hs_error_say(err, -EINVAL, "`backup` takes the name of a new file, and writes to no pipe");
    /* It could be an earlier backup, or the store itself. */
    if (lstat(path, &(struct stat){0}) == 0)
        return hs_error_say(err, -EEXIST, "%s exists; remove it, or name a new file", path);
    /* A copy of a store that was made for the purpose would pass for a backup. */
    if (!hs_session_has_store(session)) {
        const char *db = hs_args_text(&session->args, HS_OPTION_DB);
        return db ? hs_error_say(err, -ENOENT, "there is no store at %s", db)
                  : hs_error_say(err, -ENOENT, "you have no store yet; for the service's, add --system");
    }

    HS_AUTO_FREE char *copy = hs_strdup(path);
    const char *folder = dirname(copy);
    HS_CLEANUP(draft_done) draft file = {.fd = -1};
    if (draft_init(&file, folder, path) < 0)
        return hs_error_set(err, -errno, "write %s", path);
    if (fill(session, &file, path, err) < 0)
        return hs_error_code(err->code);
    int r = publish(&file, folder, path);
    if (r < 0)
        return hs_error_set(err, r, "write %s", path);
    hs_print_line(&session->out, HS_PLAIN, "backup written: %s (%s)", path, hs_sized(file.size).text);
    return HS_EXIT_FINE;
}
