/* SPDX-License-Identifier: Apache-2.0 */
/* Runs, failures and bundles. Every page is one range of an index, whatever the store's size. */
#include "daemon/store/database.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

#define NEWEST_FIRST "number < coalesce(:cursor, 9223372036854775807) ORDER BY number DESC"
#define RUNS_WHERE "SELECT number AS cursor, " RUN_COLUMNS " FROM runs WHERE "
#define FAILURES_WHERE "SELECT number AS cursor, " RECORD_COLUMNS " FROM failures WHERE "
#define FAILURE_DETAIL_WHERE                                                                                 \
    "SELECT failure, bundle, trials FROM failures LEFT JOIN bundles ON hash = bundle_hash WHERE "

static int save_failure(hs_db *db, json_object *record, json_object *failure, hs_error *err) {
    if (hs_get(failure, "bundle") &&
        hs_sql_run(db, "INSERT INTO bundles VALUES (:bundle_hash, :bundle) ON CONFLICT DO NOTHING", failure,
                   err) < 0)
        return -EIO;
    json_object_object_del(failure, "bundle");
    hs_set(record, "failure", json_object_get(failure));
    return hs_sql_run(
        db,
        "INSERT INTO failures (" FAILURE_COLUMNS
        ", environment_pinned, is_further, failure) VALUES (:id, :run_id, :project, :target, "
        ":kind, :identity, :message, :seed, :original_len, :shrunk_len, :bundle_hash, :created_at, "
        ":environment_pinned, coalesce(:is_further, FALSE), :failure)",
        record, err);
}

int hs_failures_add(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    hs_set_bool(hs_get(args, "record"), "is_further", true);
    return save_failure(db, hs_get(args, "record"), hs_get(args, "failure"), err);
}

static int count_further_failures(hs_db *db, json_object *args, hs_error *err) {
    if (hs_get_u64(hs_get(hs_get(args, "outcome"), "sweep"), "distinct_failures", 0) <=
        hs_value_length(hs_get(args, "failures")))
        return 0;
    return hs_sql_run(db,
                      "UPDATE failures SET trials = counted.trials FROM ("
                      "    SELECT identity, count(*) AS trials FROM trials "
                      "    WHERE run = (SELECT number FROM runs WHERE id = :id) AND verdict = 'violation' "
                      "    GROUP BY identity) AS counted "
                      "WHERE run_id = :id AND is_further AND failures.identity = counted.identity",
                      args, err);
}

static int save_outcome(hs_db *db, json_object *args, hs_error *err) {
    json_object *outcome = hs_get(args, "outcome"), *more = hs_get(outcome, "more_failures");
    HS_VALUE_FOREACH(record, hs_get(args, "failures")) {
        json_object *failure = record_index == 0 ? hs_get(outcome, "failure")
                                                 : json_object_array_get_idx(more, record_index - 1);
        if (save_failure(db, record, failure, err) < 0)
            return -EIO;
    }
    hs_set(outcome, "failure", NULL);
    if (more)
        hs_set(outcome, "more_failures", hs_new_array());
    hs_set_text(args, "id", hs_get_text(hs_get(args, "run"), "id", NULL));
    if (count_further_failures(db, args, err) < 0)
        return -EIO;
    return hs_sql_run(db,
                      "INSERT INTO outcomes SELECT number, :outcome FROM runs WHERE id = :id "
                      "ON CONFLICT (run) DO UPDATE SET outcome = excluded.outcome",
                      args, err);
}

int hs_runs_save(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    json_object *run = hs_get(args, "run");
    if (hs_get_bool(args, "only_update")) {
        HS_AUTO_VALUE json_object *stored = NULL;
        int found = hs_sql_row(db, "SELECT number FROM runs WHERE id = :id", run, &stored, err);
        if (found <= 0)
            return found;
    }
    if (!hs_get(run, "finished_at"))
        hs_set_u64(run, "owner", db->owner);
    int r = hs_sql_run(
        db,
        "INSERT INTO runs (id, project, target, backend, mode, seed, state, owner, steps, trials, inconclusive, "
        "    distinct_schedules, work, stopped_at_first_failure, ingest_incomplete, error, created_at, "
        "    started_at, finished_at, build_id, config_json) "
        "VALUES (:id, :project, :target, :backend, :mode, :seed, :state, :owner, :steps, :trials, :inconclusive, "
        "    :distinct_schedules, :work, :stopped_at_first_failure, :ingest_incomplete, :error, :created_at, "
        "    :started_at, :finished_at, :build_id, :config_json) "
        "ON CONFLICT (id) DO UPDATE SET backend = :backend, state = :state, owner = :owner, steps = :steps, "
        "    trials = :trials, inconclusive = :inconclusive, distinct_schedules = :distinct_schedules, "
        "    work = :work, stopped_at_first_failure = :stopped_at_first_failure, "
        "    ingest_incomplete = :ingest_incomplete, error = :error, started_at = :started_at, "
        "    finished_at = :finished_at, catalog_size = coalesce(:catalog_size, 0), "
        "    build_id = :build_id, config_json = :config_json",
        run, err);
    return r < 0 || !hs_get(args, "outcome") ? r : save_outcome(db, args, err);
}

/* Returns 1, or -ENOENT. */
static int find(hs_db *db, const char *sql, json_object *args, const char *noun, const char *key,
                json_object **ret, hs_error *err) {
    int r = hs_sql_row(db, sql, args, ret, err);
    return r != 0 ? r : hs_error_say(err, -ENOENT, "there is no %s %.80s", noun, hs_get_text(args, key, ""));
}

/* Puts back together what save_failure took apart. The result is borrowed from detail. */
static json_object *whole_failure(json_object *detail) {
    json_object *failure = hs_get_object(detail, "failure");
    if (failure)
        hs_set(failure, "bundle", json_object_get(hs_get(detail, "bundle")));
    if (failure && hs_get(detail, "trials"))
        hs_set_u64(failure, "trials", hs_get_u64(detail, "trials", 0));
    return failure;
}

static int restore_failures(hs_db *db, json_object *records, json_object *outcome, hs_error *err) {
    HS_VALUE_FOREACH(record, records) {
        HS_AUTO_VALUE json_object *detail = NULL;
        if (hs_sql_row(db, FAILURE_DETAIL_WHERE "id = :id", record, &detail, err) < 0)
            return -EIO;
        json_object *failure = json_object_get(whole_failure(detail));
        if (record_index == 0)
            hs_set(outcome, "failure", failure);
        else
            hs_push(hs_get(outcome, "more_failures"), failure);
    }
    return 0;
}

int hs_runs_get(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    json_object *run = NULL;
    int r = find(db, "SELECT " RUN_COLUMNS " FROM runs WHERE id = :id", args, "run", "id", &run, err);
    if (r < 0)
        return r;
    hs_set(result, "run", run);

    HS_AUTO_VALUE json_object *row = NULL;
    if (hs_sql_row(db, "SELECT outcome FROM outcomes JOIN runs ON run = number WHERE id = :id", args, &row,
                   err) < 0 ||
        hs_sql_page(db, FAILURES_WHERE "run_id = :id AND NOT is_further ORDER BY number", args, result,
                    "failures", err) < 0)
        return -EIO;
    json_object_object_del(result, "next_cursor");
    json_object *outcome = hs_set(result, "outcome", json_object_get(hs_get_object(row, "outcome")));
    return outcome ? restore_failures(db, hs_get(result, "failures"), outcome, err) : 0;
}

int hs_runs_list(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    /* Only the first filter may use its index, since SQLite cannot tell that `mode` narrows the least. */
    static const char *const filters[] = {"target", "state", "project", "mode"};
    HS_AUTO_FREE char *where = hs_strdup("");
    for (size_t i = 0; i < HS_COUNT(filters); i++) {
        if (!hs_get(args, filters[i]))
            continue;
        HS_AUTO_FREE char *before = where;
        where =
            hs_format("%s%s%s = :%s AND ", before, *before ? EITHER("+", "") : "", filters[i], filters[i]);
    }
    HS_AUTO_FREE char *sql = hs_format(RUNS_WHERE "%s" NEWEST_FIRST, where);
    return hs_sql_page(db, sql, args, result, "runs", err);
}

int hs_failures_list(hs_db *db, json_object *args, json_object *result, hs_error *err) {
#define FILTERED                                                                                             \
    "project = coalesce(:project, project) AND status = coalesce(:status, status) AND "                      \
    "(:property IS NULL OR " INSTR "(identity, 'property:' || :property) = 1) AND " NEWEST_FIRST
    const char *sql = FAILURES_WHERE FILTERED;
    if (hs_get(args, "run"))
        sql = FAILURES_WHERE "run_id = :run AND " FILTERED;
    else if (hs_get(args, "status"))
        sql = FAILURES_WHERE "status = :status AND " FILTERED;
    else if (hs_get(args, "project"))
        sql = FAILURES_WHERE "project = :project AND " FILTERED;
    int r = hs_get(args, "run") ? hs_trials_find_run(db, args, err) : 0;
    return r < 0 ? r : hs_sql_page(db, sql, args, result, "failures", err);
}

int hs_failures_get(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    json_object *record = NULL;
    int r = find(db, "SELECT " RECORD_COLUMNS " FROM failures WHERE id = :id", args, "failure", "id", &record,
                 err);
    if (r < 0)
        return r;
    hs_set(result, "record", record);
    HS_AUTO_VALUE json_object *detail = NULL;
    r = hs_sql_row(db, FAILURE_DETAIL_WHERE "id = :id", args, &detail, err);
    hs_set(result, "failure", json_object_get(whole_failure(detail)));
    return r;
}

int hs_bundles_get(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    /* 'g' sorts after every hex digit. */
#define STARTS_WITH_HASH "FROM bundles WHERE hash BETWEEN :hash AND :hash || 'g'"
    HS_AUTO_VALUE json_object *row = NULL;
    int r =
        find(db, "SELECT hash, bundle, (SELECT count(*) " STARTS_WITH_HASH ") AS matches " STARTS_WITH_HASH,
             args, "stored bundle", "hash", &row, err);
    if (r < 0)
        return r;
    if (hs_get_u64(row, "matches", 0) > 1)
        return hs_error_say(err, -EINVAL, "several bundles start with %s; give more digits",
                            hs_get_text(args, "hash", ""));
    hs_set(result, "hash", json_object_get(hs_get(row, "hash")));
    hs_set(result, "bundle", json_object_get(hs_get(row, "bundle")));
    return 0;
}
