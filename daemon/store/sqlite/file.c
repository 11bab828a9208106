/* SPDX-License-Identifier: Apache-2.0 */
/* The rules for opening a file. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/store/database.h"
#include "daemon/store/sqlite/internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/fd.h"

enum {
    APPLICATION_ID = 0x48535052, /* "HSPR" */

    /* Of the 32-bit big-endian words that start every SQLite file. */
    HEADER_WORDS = 25,
    HEADER_USER_VERSION = 15,
    HEADER_APPLICATION_ID = 17,
};

/* EXTRA is FULL once there is a log, and until then also syncs the removal of a journal. A log that a large
 * write or a long read has swollen would never shrink without a limit. */
#define SETTINGS                                                                                             \
    "PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON; PRAGMA cache_size = -1024; "                      \
    "PRAGMA secure_delete = FAST; PRAGMA journal_size_limit = 8388608"

/* The power failed while its first pages were being written. SQLite will make it empty again. */
static bool is_half_made(const char *path, const uint32_t header[HEADER_WORDS]) {
    static const uint32_t blank[HEADER_WORDS];
    HS_AUTO_FREE char *journal = hs_format("%s" HS_JOURNAL_SUFFIX, path);
    return memcmp(header, blank, sizeof blank) == 0 && access(journal, F_OK) == 0;
}

static int check_file(const char *path, hs_error *err) {
    size_t length_max = (size_t)sqlite3_vfs_find(NULL)->mxPathname - strlen(HS_JOURNAL_SUFFIX);
    if (strlen(path) > length_max)
        return hs_error_say(err, -ENAMETOOLONG,
                            "SQLite takes paths of up to %zu bytes; choose a shorter one with --db than %s",
                            length_max, path);
    HS_AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0600);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return hs_error_set(err, -errno, "open store %s", path);
    if (!S_ISREG(status.st_mode))
        return hs_error_say(err, -EINVAL, "store %s is not a regular file", path);
    uint32_t header[HEADER_WORDS] = {0};
    ssize_t size = hs_read_full(fd, header, sizeof header);
    if (size <= 0 || is_half_made(path, header))
        return size < 0 ? hs_error_set(err, (int)size, "read store %s", path) : 0;

    static const char magic[] = "SQLite format 3";
    if (memcmp(header, magic, sizeof magic) != 0)
        return hs_error_say(
            err, -EINVAL, "%s is not a database and was left untouched; choose another file with --db", path);
    if (be32toh(header[HEADER_APPLICATION_ID]) != APPLICATION_ID)
        return hs_error_say(err, -EINVAL,
                            "%s is a database of the Rust Hairspring or of another program, and was left "
                            "untouched; choose another file with --db",
                            path);
    return hs_schema_check(path, be32toh(header[HEADER_USER_VERSION]), err);
}

/* SQLite syncs the folder that a store is in. That one may be as new, and would take the store with it. */
static void sync_ancestors(const char *path) {
    HS_AUTO_FREE char *folder = hs_strdup(path);
    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
        slash[1] = '\0';
        HS_AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        (void)fsync(fd); /* one that we cannot read, we did not make */
    }
}

/* After a failure, closing the connection undoes it all. */
static int migrate(hs_db *db, size_t version, hs_error *err) {
    /* A file can shrink only if this is set before its first page is made, which BEGIN IMMEDIATE does. */
    int r =
        hs_sql_script(db, version == 0 ? "BEGIN; PRAGMA auto_vacuum = INCREMENTAL" : "BEGIN IMMEDIATE", err);
    while (r == 0 && version < hs_schema_version())
        r = hs_sql_script(db, hs_schema_migration(version++), err);
    HS_AUTO_FREE char *end =
        hs_format("PRAGMA application_id = %d; PRAGMA user_version = %zu; COMMIT", APPLICATION_ID, version);
    if (r < 0 || hs_sql_script(db, end, err) < 0)
        return hs_error_prefix(err, "migrate to schema %zu", hs_schema_version());
    return 0;
}

static int open_file(hs_sqlite *self, const char *path, hs_error *err) {
    int status = sqlite3_open_v2(path, &self->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (status != SQLITE_OK)
        return hs_error_say(err, -EIO, "open store %s: %s", path, sqlite3_errstr(status));
    hs_db *db = &self->base;
    (void)sqlite3_busy_timeout(self->handle, HS_BUSY_TIMEOUT_MS);

    /* The header can be behind the write-ahead log, which closing would fold into a newer version's file. */
    HS_AUTO_VALUE json_object *row = NULL;
    if (hs_sql_row(db, "PRAGMA user_version", NULL, &row, err) < 0)
        return -EIO;
    uint64_t version = hs_get_u64(row, "user_version", UINT64_MAX);
    int r = hs_schema_check(path, version, err);
    if (r < 0) {
        (void)sqlite3_db_config(self->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        return r;
    }

    if (version == 0)
        sync_ancestors(path);
    /* A new file gets its tables before it gets a log, so that its header always says whose it is. */
    if (hs_sql_script(db, SETTINGS, err) < 0 ||
        (version < hs_schema_version() && migrate(db, version, err) < 0) ||
        hs_sql_script(db, "PRAGMA journal_mode = WAL", err) < 0)
        return -EIO;
    /* A writer that was killed may have left a commit that it had not synced, and that reads would show. */
    hs_sqlite_fold_log(self->handle);
    hs_sqlite_remove_draft(sqlite3_db_filename(self->handle, "main"));
    return 0;
}

int hs_sqlite_claim(const char *path, uint64_t owner, hs_error *err) {
    if (check_file(path, err) < 0)
        return hs_error_code(err->code);
    return hs_sqlite_lock_owner(path, owner, err);
}

static void close_file(hs_db *db) {
    hs_sqlite *self = hs_sqlite_of(db);
    (void)hs_sqlite_end_backup(db, NULL, NULL, &(hs_error){0});
    (void)sqlite3_close(self->handle);
    hs_closep(&self->owners_fd);
    hs_texts_free(db->topics);
    free(self);
}

int hs_sqlite_open(const char *path, uint64_t owner, hs_db **ret, hs_error *err) {
    static const hs_driver driver = {
        .query = hs_sqlite_query,
        .script = hs_sqlite_script,
        .insert = hs_sqlite_insert,
        .flush = hs_sqlite_flush,
        .transact = hs_sqlite_transact,
        .is_alive = hs_sqlite_is_alive,
        .measure = hs_sqlite_measure,
        .shrink = hs_sqlite_shrink,
        .read_backup = hs_sqlite_read_backup,
        .end_backup = hs_sqlite_end_backup,
        .close = close_file,
    };
    /* The owners file is opened anew: a lock is invisible through the descriptor that holds it. */
    hs_sqlite *self = HS_NEW(hs_sqlite);
    *self = (hs_sqlite){.base = {&driver, owner}, .owners_fd = hs_sqlite_open_owners(path, err)};
    HS_CLEANUP(hs_db_closep) hs_db *db = &self->base;
    if (self->owners_fd < 0 || hs_sqlite_lock_opening(self, path, F_WRLCK, err) < 0 ||
        open_file(self, path, err) < 0 || hs_sqlite_lock_opening(self, path, F_UNLCK, err) < 0)
        return hs_error_code(err->code);
    *ret = HS_TAKE(db);
    return 0;
}
