/* SPDX-License-Identifier: Apache-2.0 */
/* The blocking side of the SQLite store, which runs in a process of its own. */
#pragma once

#include <sqlite3.h>

#include "daemon/store/store.h"

/* An open store holds a lock on one byte of the file PATH-owners, and marks its unfinished runs with that
 * byte's offset. The kernel drops the lock when its holder dies, in whichever container that was. */
#define HS_OWNERS_SUFFIX "-owners"

#define RUN_COLUMNS                                                                                            \
    "id, project, target, backend, mode, seed, state, steps, trials, inconclusive, distinct_schedules, work, " \
    "catalog_size, stopped_at_first_failure, ingest_attempt, ingest_incomplete, error, created_at, "           \
    "started_at, finished_at, build_id, config_json"
#define FAILURE_COLUMNS                                                                                      \
    "id, run_id, project, target, kind, identity, message, seed, original_len, shrunk_len, bundle_hash, "    \
    "created_at"
#define RECORD_COLUMNS FAILURE_COLUMNS ", status, checks, environment_pinned"

typedef struct hs_backup hs_backup;

typedef struct hs_database {
    sqlite3 *db;
    int owners_fd;
    uint64_t owner;
    hs_backup *backup; /* while one is being read */
} hs_database;

enum {
    HS_BUSY_TIMEOUT_MS = 20000
};

/* schema.c */

/* Judges a file by its header alone, since even reading through SQLite can change it. */
int hs_schema_check_file(const char *path, hs_error *err);
/* *ret needs closing even after a failure. Only one process at a time may be in here for one file. */
int hs_schema_open(const char *path, sqlite3 **ret, hs_error *err);

/* sql.c. A parameter :name is bound to that member of args, and a map or a list is bound as JSON. A row
 * is a map by column name, decoded by declared type: BOOLEAN, JSON TEXT, HASH INTEGER or SEED INTEGER. */

typedef int hs_sql_work(sqlite3 *db, json_object *args, json_object *result, hs_error *err);

/* In a transaction that may write, and that is undone if it fails. */
int hs_sql_transact(sqlite3 *db, hs_sql_work *work, json_object *args, json_object *result, hs_error *err);
int hs_sql_script(sqlite3 *db, const char *sql, hs_error *err);
int hs_sql_run(sqlite3 *db, const char *sql, json_object *args, hs_error *err);
/* Once for each trial packed in args.rows. The first parameters of sql are the members of hs_row, in order.
 */
int hs_sql_run_rows(sqlite3 *db, const char *sql, json_object *args, hs_error *err);
/* Returns 1 and sets *ret to the first row, or returns 0. */
int hs_sql_row(sqlite3 *db, const char *sql, json_object *args, json_object **ret, hs_error *err);
/* Sets page[name] to at most args.limit rows, fewer if they are large, and page.next_cursor. sql gives
 * each row's place in the order as the column `cursor`. */
int hs_sql_page(sqlite3 *db, const char *sql, json_object *args, json_object *page, const char *name,
                hs_error *err);

/* Shows visit each row, for a query with too many to make maps of. */
int hs_sql_each(sqlite3 *db, const char *sql, json_object *args,
                void (*visit)(void *context, sqlite3_stmt *row), void *context, hs_error *err);

/* trials.c */

/* Adds to args the `number` and the `first_seed` of the run args.run. */
int hs_trials_find_run(sqlite3 *db, json_object *args, hs_error *err);
int hs_trials_add(sqlite3 *db, json_object *args, hs_error *err);
int hs_trials_list(sqlite3 *db, json_object *args, json_object *result, hs_error *err);
int hs_trials_strip(sqlite3 *db, json_object *args, json_object *result, hs_error *err);
int hs_trials_coverage(sqlite3 *db, json_object *args, json_object *result, hs_error *err);

/* search.c */

int hs_search_store(sqlite3 *db, json_object *args, json_object *result, hs_error *err);

/* tokens.c */

int hs_tokens_add(sqlite3 *db, json_object *args, hs_error *err);
int hs_tokens_revoke(sqlite3 *db, json_object *args, hs_error *err);
int hs_tokens_list(sqlite3 *db, json_object *args, json_object *result, hs_error *err);

/* checks.c: HS_STORE_ADD_CHECKS and HS_STORE_GET_CHECKS */

int hs_checks_add(sqlite3 *db, json_object *args, hs_error *err);
int hs_checks_get(sqlite3 *db, json_object *args, json_object *result, hs_error *err);

/* events.c */

int hs_events_add(sqlite3 *db, json_object *args, hs_error *err);
int hs_events_list(sqlite3 *db, json_object *args, json_object *result, hs_error *err);

/* handover.c */

/* Call after saving args.run. */
int hs_handover_leave(sqlite3 *db, json_object *args, hs_error *err);
/* For the daemon args.owner. */
int hs_handover_take(sqlite3 *db, json_object *args, json_object *result, hs_error *err);
int hs_handover_expire(sqlite3 *db, hs_error *err);

/* removal.c */

int hs_removal_survey(sqlite3 *db, json_object *args, json_object *result, hs_error *err);
int hs_removal_perform(sqlite3 *db, json_object *args, json_object *result, hs_error *err);

/* backup.c */

int hs_backup_read(hs_database *database, json_object *result, hs_error *err);
void hs_backup_end(hs_database *database);

/* queries.c */

/* Fills the map result, and may change args. A write needs a transaction around it. */
int hs_database_perform(hs_database *database, hs_store_op op, json_object *args, json_object *result,
                        hs_error *err);

/* worker.c */

/* Opens the file, says how that went, and then answers each {op, args} on fd with {result} or
 * {code, message}, until fd closes. */
void hs_database_serve(int fd, const char *path, uint64_t owner);
