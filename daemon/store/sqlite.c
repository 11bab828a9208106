/* SPDX-License-Identifier: Apache-2.0 */
/* The daemon's side of the SQLite store. SQLite blocks, so it runs in a child process, and this file
 * passes operations to that child and matches its answers, which come in order. */
#include "daemon/store/sqlite.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/link/link.h"
#include "daemon/store/database.h"
#include "protocol/base/containers.h"
#include "protocol/base/entropy.h"
#include "protocol/base/fd.h"

enum {
    OPENING_BYTE = 0, /* of the owners file: locked while a store is being opened */
    WORKER_FD = 3,
};

typedef struct pending {
    hs_store_done *done;
    void *context;
} pending;

typedef struct sqlite_store {
    hs_store base;
    char *path;
    int owners_fd;
    int file_fd; /* the database, held so as to notice its removal */
    pid_t worker;
    hs_link *link; /* NULL once the worker is gone */
    pending *queue;
} sqlite_store;

static int read_reply(json_object *reply, hs_error *err) {
    uint64_t code = hs_get_u64(reply, "code", 0);
    return code ? hs_error_say(err, -(int)code, "%s", hs_get_text(reply, "message", "")) : 0;
}

static void complete_first(sqlite_store *store, json_object *result, const hs_error *err) {
    pending first = store->queue[0];
    arrdel(store->queue, 0);
    first.done(first.context, result, err);
}

static void on_reply(void *context, json_object *reply) {
    hs_error err;
    complete_first(context, hs_get(reply, "result"), read_reply(reply, &err) < 0 ? &err : NULL);
}

static int worker_is_gone(const sqlite_store *store, int code, hs_error *err) {
    return hs_error_say(err, code, "the process that writes %s has ended", store->path);
}

static void disconnect(sqlite_store *store, int code) {
    hs_link_free(HS_TAKE(store->link));
    hs_error err;
    (void)worker_is_gone(store, code, &err);
    while (arrlenu(store->queue) > 0)
        complete_first(store, NULL, &err);
}

static void on_closed(void *context, const hs_error *err) {
    disconnect(context, -EIO);
}

static int sqlite_submit(hs_store *base, hs_store_op op, json_object *args, hs_store_done *done,
                         void *context, hs_error *err) {
    sqlite_store *store = (sqlite_store *)base;
    if (!store->link)
        return worker_is_gone(store, -EIO, err);
    HS_AUTO_VALUE json_object *request = hs_new_object();
    hs_set_u64(request, "op", op);
    hs_set(request, "args", json_object_get(args));
    if (hs_link_send(store->link, request, err) < 0)
        return hs_error_prefix(err, "store %s", store->path);
    arrput(store->queue, ((pending){done, context}));
    return 0;
}

static bool sqlite_is_lost(const hs_store *base) {
    const sqlite_store *store = (const sqlite_store *)base;
    struct stat opened, named;
    return !store->link || fstat(store->file_fd, &opened) < 0 || stat(store->path, &named) < 0 ||
           opened.st_ino != named.st_ino || opened.st_dev != named.st_dev;
}

static void sqlite_free(hs_store *base) {
    sqlite_store *store = (sqlite_store *)base;
    disconnect(store, -ECANCELED);
    if (store->worker > 0)
        (void)TEMP_FAILURE_RETRY(waitpid(store->worker, NULL, 0));
    hs_closep(&store->owners_fd);
    hs_closep(&store->file_fd);
    arrfree(store->queue);
    free(store->path);
    free(store);
}

/* It ends when its socket closes and at no other time, so that a stopping daemon can still store results. */
static HS_NORETURN void become_worker(int fd, const char *path, uint64_t owner) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    (void)prctl(PR_SET_NAME, "hairspring-db");
    (void)dup2(fd, WORKER_FD);
    closefrom(WORKER_FD + 1);
    (void)close(STDIN_FILENO);
    (void)open("/dev/null", O_RDWR);
    (void)dup2(STDIN_FILENO, STDOUT_FILENO);
    (void)dup2(STDIN_FILENO, STDERR_FILENO);
    hs_database_serve(WORKER_FD, path, owner);
    _exit(0);
}

static int start_worker(sqlite_store *store, struct ev_loop *loop, uint64_t owner, hs_error *err) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return hs_error_set(err, -errno, "make a socket for the store");
    static const hs_link_events events = {.message = on_reply, .closed = on_closed};
    store->link = hs_link_new(loop, ends[0], &events, store);
    store->worker = fork();
    if (store->worker == 0)
        become_worker(ends[1], store->path, owner);
    hs_closep(&ends[1]);
    if (store->worker < 0)
        return hs_error_set(err, -errno, "start the store's process");

    HS_AUTO_VALUE json_object *reply = NULL;
    return hs_frame_receive(ends[0], &reply, err) > 0 ? read_reply(reply, err)
                                                      : worker_is_gone(store, -EIO, err);
}

static int lock_byte(const sqlite_store *store, short type, uint64_t offset, hs_error *err) {
    struct flock lock = {.l_type = type, .l_start = (off_t)offset, .l_len = 1};
    if (TEMP_FAILURE_RETRY(fcntl(store->owners_fd, F_OFD_SETLKW, &lock)) < 0)
        return hs_error_set(err, -errno, "lock %s" HS_OWNERS_SUFFIX, store->path);
    return 0;
}

int hs_sqlite_open(struct ev_loop *loop, const char *path, hs_store **ret, hs_error *err) {
    int r = hs_schema_check_file(path, err);
    if (r < 0)
        return r;

    static const hs_store_ops ops = {.submit = sqlite_submit, .is_lost = sqlite_is_lost, .free = sqlite_free};
    sqlite_store *store = HS_NEW(sqlite_store);
    *store =
        (sqlite_store){.base.ops = &ops, .path = hs_strdup(path), .file_fd = open(path, O_PATH | O_CLOEXEC)};
    HS_CLEANUP(hs_store_freep) hs_store *base = &store->base;
    HS_AUTO_FREE char *owners_path = hs_format("%s" HS_OWNERS_SUFFIX, path);
    store->owners_fd = open(owners_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (store->owners_fd < 0)
        return hs_error_set(err, -errno, "open %s", owners_path);

    uint64_t owner = OPENING_BYTE + 1 + (hs_entropy_u64() >> 2);
    if (lock_byte(store, F_WRLCK, owner, err) < 0 || lock_byte(store, F_WRLCK, OPENING_BYTE, err) < 0 ||
        start_worker(store, loop, owner, err) < 0 || lock_byte(store, F_UNLCK, OPENING_BYTE, err) < 0)
        return hs_error_code(err->code);
    *ret = HS_TAKE(base);
    return 0;
}

char **hs_sqlite_files(const char *path) {
    static const char *const suffixes[] = {"", "-wal", "-shm", HS_OWNERS_SUFFIX};
    char **files = NULL;
    for (size_t i = 0; i < HS_COUNT(suffixes); i++)
        arrput(files, hs_format("%s%s", path, suffixes[i]));
    return files;
}
