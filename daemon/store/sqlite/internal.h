/* SPDX-License-Identifier: Apache-2.0 */
/* What the SQLite driver's files share. */
#pragma once

#include <sqlite3.h>

#include "daemon/store/sql.h"
#include "daemon/store/sqlite/sqlite.h"

enum {
    HS_BUSY_TIMEOUT_MS = 20000
};

typedef struct hs_backup hs_backup;

typedef struct hs_sqlite {
    hs_db base;
    sqlite3 *handle;
    int owners_fd;
    sqlite3_stmt *insertion; /* until it is flushed */
    uint64_t inserted;
    hs_backup *backup; /* while one is being read */
} hs_sqlite;

static inline hs_sqlite *hs_sqlite_of(hs_db *db) {
    return (hs_sqlite *)db;
}

/* owners.c. Each path is the store's. */

/* Both return a descriptor of the owners file. The second's holds the lock of owner. */
int hs_sqlite_open_owners(const char *path, hs_error *err);
int hs_sqlite_lock_owner(const char *path, uint64_t owner, hs_error *err);
int hs_sqlite_is_alive(hs_db *db, uint64_t owner, hs_error *err);
/* Takes or gives back the lock under which one daemon at a time opens the store. type is as for fcntl. */
int hs_sqlite_lock_opening(const hs_sqlite *self, const char *path, short type, hs_error *err);

/* statement.c */

int hs_sqlite_exec(sqlite3 *handle, const char *sql, hs_error *err);
int hs_sqlite_query(hs_db *db, const hs_driver_query *query, hs_error *err);
int hs_sqlite_script(hs_db *db, const char *sql, hs_error *err);
int hs_sqlite_insert(hs_db *db, const char *table, const hs_sql_cells *row, hs_error *err);
int hs_sqlite_flush(hs_db *db, hs_error *err);
int hs_sqlite_transact(hs_db *db, hs_sql_access access, hs_sql_body *body, void *context, hs_error *err);

/* room.c */

/* Moves the log into the file and empties it, as far as can be done without waiting. */
void hs_sqlite_fold_log(sqlite3 *handle);
int hs_sqlite_measure(hs_db *db, hs_room *ret, hs_error *err);
int hs_sqlite_shrink(hs_db *db, bool more_will_go, hs_error *err);

/* backup.c */

hs_sql_work hs_sqlite_read_backup, hs_sqlite_end_backup;
/* Under the opening lock: removes what a backup that was killed at its start has left. */
void hs_sqlite_remove_draft(const char *store);
