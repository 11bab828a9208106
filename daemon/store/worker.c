/* SPDX-License-Identifier: Apache-2.0 */
/* The store's process. Writes that arrive together share a transaction, and so one wait for the disk. */
#include <fcntl.h>
#include <poll.h>

#include "daemon/store/database.h"
#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"
#include "protocol/base/frame.h"

enum {
    BATCH_REQUESTS_MAX = 64
};

typedef struct worker {
    int fd;
    hs_database database;
    json_object *writes[BATCH_REQUESTS_MAX]; /* received, and not yet done */
    size_t write_count;
} worker;

/* A daemon that is gone shows at the next receive. */
static void reply(int fd, json_object *result, const hs_error *failure) {
    HS_AUTO_VALUE json_object *message = hs_new_object();
    if (failure) {
        hs_set_u64(message, "code", (uint64_t)-failure->code);
        hs_set_text(message, "message", failure->message);
    } else {
        hs_set(message, "result", json_object_get(result));
    }
    hs_error err;
    if (hs_frame_send(fd, message, &err) == -EMSGSIZE)
        reply(fd, NULL, &err);
}

static hs_store_op op_of(json_object *request) {
    return (hs_store_op)hs_get_u64(request, "op", 0);
}

static int transact(hs_database *database, json_object *const *writes, size_t count, hs_error *err) {
    int r = hs_sql_script(database->db, "BEGIN IMMEDIATE", err);
    for (size_t i = 0; i < count && r >= 0; i++)
        r = hs_database_perform(database, op_of(writes[i]), hs_get(writes[i], "args"), NULL, err);
    if (r >= 0)
        r = hs_sql_script(database->db, "COMMIT", err);
    if (r < 0)
        (void)hs_sql_script(database->db, "ROLLBACK", &(hs_error){0});
    return r;
}

/* If the batch fails, each write is tried alone, so that a bad one does not take others with it. */
static void flush_writes(worker *self) {
    hs_error err;
    bool together =
        self->write_count > 1 && transact(&self->database, self->writes, self->write_count, &err) >= 0;
    for (size_t i = 0; i < self->write_count; i++) {
        bool done = together || transact(&self->database, &self->writes[i], 1, &err) >= 0;
        reply(self->fd, NULL, done ? NULL : &err);
        json_object_put(self->writes[i]);
    }
    self->write_count = 0;
}

static void answer_read(worker *self, json_object *request) {
    HS_AUTO_VALUE json_object *result = hs_new_object();
    hs_error err;
    int r = hs_database_perform(&self->database, op_of(request), hs_get(request, "args"), result, &err);
    reply(self->fd, result, r < 0 ? &err : NULL);
}

static bool more_has_arrived(int fd) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) > 0;
}

static void serve(worker *self) {
    hs_error err;
    for (json_object *request; hs_frame_receive(self->fd, &request, &err) > 0;) {
        if (op_of(request) < HS_STORE_FIRST_READ) {
            self->writes[self->write_count++] = request;
            if (self->write_count == BATCH_REQUESTS_MAX || !more_has_arrived(self->fd))
                flush_writes(self);
        } else {
            flush_writes(self);
            answer_read(self, request);
            json_object_put(request);
        }
    }
    flush_writes(self);
}

void hs_database_serve(int fd, const char *path, uint64_t owner) {
    /* Opened anew: a lock is invisible through the descriptor that holds it. */
    HS_AUTO_FREE char *owners_path = hs_format("%s" HS_OWNERS_SUFFIX, path);
    HS_AUTO_CLOSE int owners_fd = open(owners_path, O_RDWR | O_CLOEXEC);
    worker self = {.fd = fd, .database = {.owners_fd = owners_fd, .owner = owner}};
    hs_error err;
    int r = owners_fd < 0 ? hs_error_set(&err, -errno, "open %s", owners_path)
                          : hs_schema_open(path, &self.database.db, &err);
    reply(fd, NULL, r < 0 ? &err : NULL);
    if (r >= 0)
        serve(&self);
    hs_backup_end(&self.database);
    (void)sqlite3_close(self.database.db);
}
