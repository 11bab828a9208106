/* SPDX-License-Identifier: Apache-2.0 */
/* The workers that have registered. Only a digest of each one's secret is kept. */
#include "protocol/control/workers.h"
#include "daemon/store/workforce.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"

enum {
    SEEN_STEP_MS = 2000, /* so that most calls of an idle worker write nothing */
    FORGOTTEN_MS = 24 * 60 * 60 * 1000,
};

int hs_workers_admit(hs_db *db, json_object *args, hs_error *err) {
    HS_AUTO_VALUE json_object *worker = NULL;
    int r = hs_sql_row(db,
                       "SELECT number AS worker, name, trusted, targets, engines, last_seen FROM workers "
                       "WHERE id = :worker_id AND secret_digest = :secret_digest",
                       args, &worker, err);
    if (r <= 0)
        return r ?: hs_error_say(err, -ENOENT, "no worker has that id and secret; register again");
    json_object_object_foreach(worker, key, value)
        hs_set(args, key, json_object_get(value));
    uint64_t now = hs_clock_epoch_ms();
    hs_set_u64(args, "now", now);
    if (now < hs_get_u64(worker, "last_seen", 0) + SEEN_STEP_MS)
        return 0;
    return hs_sql_run(db, "UPDATE workers SET last_seen = :now WHERE number = :worker", args, err);
}

static void set_names(json_object *args, const char *key) {
    HS_AUTO_ARRAY char *joined = NULL;
    arrput(joined, ',');
    HS_VALUE_FOREACH(item, hs_get(hs_get(args, "caps"), key)) {
        const char *name = hs_value_text(item) ?: "";
        HS_APPEND(joined, name, strlen(name));
        arrput(joined, ',');
    }
    hs_set(args, key, hs_new_bytes(joined, arrlenu(joined)));
}

/* When there are too many, the one that has been silent longest goes, unless its lease may still hold. */
static int make_room(hs_db *db, json_object *args, hs_error *err) {
    uint64_t now = hs_get_u64(args, "now", 0);
    hs_set_u64(args, "forgotten", now - FORGOTTEN_MS);
    hs_set_u64(args, "silent", now - HS_MAX(hs_get_u64(args, "lease_ms", 0), HS_WORKER_PRESENT_MS));
    HS_AUTO_VALUE json_object *row = NULL;
    if (hs_sql_run(db, "DELETE FROM workers WHERE last_seen < :forgotten", args, err) < 0 ||
        hs_sql_row(db, "SELECT count(*) AS workers FROM workers", NULL, &row, err) < 0)
        return -EIO;
    if (hs_get_u64(row, "workers", 0) < HS_WORKERS_MAX)
        return 0;
    int r =
        hs_sql_run(db,
                   "DELETE FROM workers WHERE number = "
                   "    (SELECT number FROM workers WHERE last_seen < :silent ORDER BY last_seen LIMIT 1)",
                   args, err);
    if (r < 0 || hs_sql_changes(db) > 0)
        return r;
    return hs_error_say(err, -EBUSY, "the server already has %d workers", HS_WORKERS_MAX);
}

int hs_workers_add(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    hs_set_u64(args, "now", hs_clock_epoch_ms());
    hs_set_u64(args, "width", HS_MIN(hs_get_u64(hs_get(args, "caps"), "jobs", 1), HS_WORKER_JOBS_MAX));
    set_names(args, "targets");
    set_names(args, "engines");
    if (hs_postings_purge(db, err) < 0 || make_room(db, args, err) < 0)
        return hs_error_code(err->code);
    return hs_sql_run(
        db,
        "INSERT INTO workers (id, secret_digest, name, capabilities, targets, engines, width, "
        "    trusted, registered_at, last_seen) "
        "VALUES (:worker_id, :secret_digest, :name, :caps, :targets, :engines, :width, :trusted, "
        "    :now, :now)",
        args, err);
}

int hs_workers_remove(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    if (hs_workers_admit(db, args, err) < 0 || hs_lease_rows_release(db, args, err) < 0)
        return hs_error_code(err->code);
    hs_set_bool(result, "ok", true);
    return hs_sql_run(db, "DELETE FROM workers WHERE number = :worker", args, err);
}

int hs_workers_trust(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    int r = hs_sql_run(db, "UPDATE workers SET trusted = :trusted WHERE id = :worker_id", args, err);
    hs_set_bool(result, "ok", true);
    if (r < 0 || hs_sql_changes(db) > 0)
        return r;
    return hs_error_say(err, -ENOENT, "there is no worker %.80s", hs_get_text(args, "worker_id", ""));
}

/* clang-format off */
#define RUNS_IN_NEED \
    "SELECT count(*) AS runs FROM runs, workers " \
    "WHERE workers.id = :worker_id AND secret_digest = :secret_digest AND state IN ('queued', 'running') " \
    "    AND mode IN ('search', 'sweep') AND " HAS("targets", "target") " AND NOT EXISTS (" \
    "        SELECT 1 FROM postings WHERE run_id = runs.id " \
    "        AND NOT (" HAS("engines", "engine") " AND " IS_WELCOME("postings.id", "workers.id") "))"
/* clang-format on */

int hs_workers_look_out(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    HS_AUTO_VALUE json_object *row = NULL;
    int r = hs_sql_row(db, RUNS_IN_NEED, args, &row, err);
    hs_set_u64(result, "runs", hs_get_u64(row, "runs", 0));
    return r;
}

static int describe(hs_db *db, json_object *worker, uint64_t now, hs_error *err) {
    int r = hs_sql_page(db,
                        "SELECT run_id, mode AS kind, until_ms AS lease_until, failures + 1 AS attempts "
                        "FROM jobs JOIN postings ON postings.id = posting JOIN runs ON runs.id = run_id "
                        "WHERE holder = :worker AND jobs.state = " LEASED " AND finished_at IS NULL",
                        worker, worker, "current_jobs", err);
    json_object_object_del(worker, "next_cursor");
    json_object_object_del(worker, "worker");
    size_t jobs = hs_value_length(hs_get(worker, "current_jobs"));
    bool is_present = now < hs_get_u64(worker, "last_seen", 0) + HS_WORKER_PRESENT_MS;
    hs_set_u64(worker, "leased_jobs", jobs);
    hs_set_text(worker, "state", !is_present ? "not_seen_recently" : jobs > 0 ? "busy" : "idle");
    return r;
}

int hs_workers_list(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    json_object *jobs = NULL;
    if (hs_sql_row(db,
                   "SELECT count(CASE WHEN jobs.state = " QUEUED " THEN 1 END) AS queued, "
                   "    count(CASE WHEN jobs.state = " LEASED " THEN 1 END) AS leased "
                   "FROM jobs JOIN postings ON postings.id = posting JOIN runs ON runs.id = run_id "
                   "WHERE finished_at IS NULL",
                   NULL, &jobs, err) < 0)
        return -EIO;
    hs_set(result, "jobs", jobs);
    int r = hs_sql_page(db,
                        "SELECT number AS cursor, number AS worker, id, name, trusted, capabilities, "
                        "    registered_at, last_seen FROM workers WHERE number > coalesce(:cursor, 0) "
                        "ORDER BY number",
                        args, result, "workers", err);
    HS_VALUE_FOREACH(worker, hs_get(result, "workers"))
        if (r >= 0)
            r = describe(db, worker, hs_clock_epoch_ms(), err);
    return r;
}
