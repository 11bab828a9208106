/* SPDX-License-Identifier: Apache-2.0 */
/* Removes old runs, and gives their room back to the file system. All that belongs to a run goes with it, by
 * the schema's rules. */
#include "daemon/store/database.h"
#include "protocol/base/containers.h"
#include "protocol/base/hash.h"

/* The write-ahead log grows by about as much as a transaction frees, and the disk may be nearly full. */
enum {
    BATCH_RUNS_MAX = 256,
    BATCH_BYTES_MAX = 1 << 20,
};

#define IN_STATES(state) "instr(',' || :states || ',', ',' || " state " || ',')"
#define ELIGIBLE                                                                                             \
    IN_STATES("state")                                                                                       \
    " AND (" IN_STATES("'failed'") " OR NOT EXISTS (SELECT 1 FROM failures WHERE run_id = runs.id))"
#define WITH_DUE "WITH due AS (SELECT number, id FROM runs WHERE finished_at < :before AND " ELIGIBLE ") "
#define DUE_BUNDLES                                                                                          \
    "SELECT bundle_hash FROM failures WHERE bundle_hash IS NOT NULL GROUP BY 1 "                             \
    "HAVING min(run_id IN (SELECT id FROM due))"

typedef struct usage {
    uint64_t used_bytes, free_bytes;
    bool can_shrink;
} usage;

static int measure(sqlite3 *db, usage *ret, hs_error *err) {
    HS_AUTO_VALUE json_object *row = NULL;
    int r = hs_sql_row(db,
                       "SELECT (page_count - freelist_count) * page_size AS used, "
                       "    freelist_count * page_size AS free, auto_vacuum "
                       "FROM pragma_page_count, pragma_freelist_count, pragma_page_size, pragma_auto_vacuum",
                       NULL, &row, err);
    *ret = (usage){hs_get_u64(row, "used", 0), hs_get_u64(row, "free", 0),
                   hs_get_u64(row, "auto_vacuum", 0) > 0};
    return r;
}

static void append_id(void *context, sqlite3_stmt *row) {
    char **ids = context;
    const unsigned char *id = sqlite3_column_text(row, 0);
    HS_APPEND(*ids, id, (size_t)sqlite3_column_bytes(row, 0));
    arrput(*ids, '\n');
}

static void push_hash(void *hashes, sqlite3_stmt *row) {
    if (hs_value_length(hashes) < HS_BUNDLE_HASHES_MAX)
        hs_push(hashes, hs_new_text((const char *)sqlite3_column_text(row, 0)));
}

int hs_removal_survey(sqlite3 *db, json_object *args, json_object *result, hs_error *err) {
    HS_AUTO_VALUE json_object *counts = NULL;
    HS_AUTO_ARRAY char *ids = NULL;
    usage now;
    if (hs_sql_row(db,
                   WITH_DUE
                   "SELECT (SELECT count(*) FROM due) AS runs, "
                   "    (SELECT count(*) FROM trials WHERE run IN (SELECT number FROM due)) AS trials, "
                   "    (SELECT count(*) FROM failures WHERE run_id IN (SELECT id FROM due)) AS failures, "
                   "    (SELECT count(*) FROM (" DUE_BUNDLES ")) AS bundles",
                   args, &counts, err) <= 0 ||
        hs_sql_each(db, WITH_DUE "SELECT id FROM due ORDER BY id", args, append_id, &ids, err) < 0 ||
        hs_sql_each(db, WITH_DUE DUE_BUNDLES, args, push_hash,
                    hs_set(result, "bundle_hashes", hs_new_array()), err) < 0 ||
        measure(db, &now, err) < 0)
        return -EIO;
    json_object_object_foreach(counts, key, value)
        hs_set(result, key, json_object_get(value));
    hs_set_text(result, "digest", hs_digest_bytes(ids ?: "", arrlenu(ids)).hex);
    hs_set_u64(result, "store_bytes", now.used_bytes + now.free_bytes);
    return 0;
}

static bool is_due(json_object *run, json_object *args, const usage *now) {
    return hs_get_u64(run, "finished_at", 0) < hs_get_u64(args, "before", 0) ||
           (now->used_bytes > hs_get_u64(args, "max_bytes", UINT64_MAX) && !hs_get_u64(run, "is_last", 0));
}

static int remove_batch(sqlite3 *db, json_object *args, json_object *result, hs_error *err) {
    HS_AUTO_VALUE json_object *page = hs_new_object();
    hs_set_u64(args, "limit", BATCH_RUNS_MAX);
    usage now;
    if (measure(db, &now, err) < 0 ||
        hs_sql_page(
            db,
            "SELECT number, finished_at, finished_at = (SELECT max(finished_at) FROM runs) AS is_last "
            "FROM runs WHERE finished_at IS NOT NULL AND " ELIGIBLE " ORDER BY finished_at",
            args, page, "runs", err) < 0)
        return -EIO;

    uint64_t before_bytes = now.used_bytes;
    hs_set_u64(result, "runs", 0);
    hs_set_bool(result, "more", hs_get(page, "next_cursor"));
    HS_VALUE_FOREACH(run, hs_get(page, "runs")) {
        bool due = is_due(run, args, &now);
        if (!due || now.used_bytes + BATCH_BYTES_MAX < before_bytes) {
            hs_set_bool(result, "more", due);
            hs_set(result, "next_finished_at", json_object_get(hs_get(run, "finished_at")));
            break;
        }
        if (hs_sql_run(db, "DELETE FROM runs WHERE number = :number", run, err) < 0 ||
            measure(db, &now, err) < 0)
            return -EIO;
        hs_set_u64(result, "runs", run_index + 1);
    }
    return 0;
}

/* The file follows only when the log is folded into it. That is not worth waiting for a reader: it happens
 * later by itself. */
static void fold_log(sqlite3 *db) {
    (void)sqlite3_busy_timeout(db, 0);
    (void)sqlite3_wal_checkpoint_v2(db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    (void)sqlite3_busy_timeout(db, HS_BUSY_TIMEOUT_MS);
}

/* A file that was made without the means to shrink is written anew, once, when the most has gone. */
static int shrink(sqlite3 *db, bool more_will_go, hs_error *err) {
    usage now;
    if (measure(db, &now, err) < 0)
        return -EIO;
    if (now.free_bytes == 0 || (more_will_go && !now.can_shrink))
        return 0;
    fold_log(db);
    int r = hs_sql_script(
        db, now.can_shrink ? "PRAGMA incremental_vacuum" : "PRAGMA auto_vacuum = INCREMENTAL; VACUUM", err);
    fold_log(db);
    return r < 0 ? hs_error_prefix(err, "the runs are removed, but the file could not shrink") : 0;
}

int hs_removal_perform(sqlite3 *db, json_object *args, json_object *result, hs_error *err) {
    usage now;
    if (hs_sql_transact(db, remove_batch, args, result, err) < 0 ||
        shrink(db, hs_get_bool(result, "more"), err) < 0 || measure(db, &now, err) < 0)
        return -EIO;
    hs_set_u64(result, "store_bytes", now.used_bytes + now.free_bytes);
    return 0;
}
