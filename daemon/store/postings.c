/* SPDX-License-Identifier: Apache-2.0 */
/* A coordinator's calls: it offers shares of its run as jobs, and collects their results. */
#include "daemon/store/workforce.h"
#include "protocol/base/clock.h"
#include "protocol/control/workers.h"

int hs_postings_refuse(hs_db *db, json_object *refusal, hs_error *err) {
    return hs_sql_run(db,
                      "INSERT INTO refusals (posting, worker_id, name, refusal) "
                      "VALUES (:posting, :worker_id, :name, :error) ON CONFLICT DO NOTHING",
                      refusal, err);
}

int hs_postings_purge(hs_db *db, hs_error *err) {
    return hs_sql_run(db,
                      "DELETE FROM postings WHERE EXISTS "
                      "    (SELECT 1 FROM runs WHERE runs.id = run_id AND finished_at IS NOT NULL)",
                      NULL, err);
}

int hs_postings_close(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    return hs_sql_run(db, "DELETE FROM postings WHERE id = :posting", args, err)
               ?: hs_postings_purge(db, err);
}

static int update(hs_db *db, json_object *args, hs_error *err) {
    if (hs_get(args, "terms") &&
        hs_sql_run(db,
                   "INSERT INTO postings (id, run_id, target, engine, terms, inputs) "
                   "VALUES (:posting, :run, :target, :engine, :terms, :inputs)",
                   args, err) < 0)
        return -EIO;
    if (!hs_get(args, "knowledge"))
        return 0;
    return hs_sql_run(db,
                      "UPDATE postings SET knowledge = :knowledge, lessons = lessons + 1 WHERE id = :posting",
                      args, err);
}

static int offer(hs_db *db, json_object *share, hs_error *err) {
    return hs_sql_run(db,
                      "INSERT INTO jobs (posting, share, seed, trials, orders) "
                      "VALUES (:posting, :share, :seed, :trials, :orders)",
                      share, err)
               ?: hs_sql_notify(db, HS_TOPIC_JOBS, err);
}

static int withdraw(hs_db *db, json_object *share, hs_error *err) {
    return hs_sql_run(db, "DELETE FROM jobs WHERE posting = :posting AND share = :share", share, err);
}

static int apply(hs_db *db, json_object *args, json_object *rows,
                 int (*change)(hs_db *, json_object *, hs_error *), hs_error *err) {
    HS_VALUE_FOREACH(row, rows) {
        HS_AUTO_VALUE json_object *own = hs_new_object();
        json_object_object_foreach(row, key, value)
            hs_set(own, key, json_object_get(value));
        hs_set_text(own, "posting", hs_get_text(args, "posting", ""));
        if (change(db, own, err) < 0)
            return -EIO;
    }
    return 0;
}

static int collect(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    int r = hs_sql_page(db,
                        "SELECT share, results, elapsed_us, remark, worker_id, name, trusted FROM jobs "
                        "WHERE posting = :posting AND state = " DONE " ORDER BY share",
                        args, result, "deliveries", err);
    hs_set_bool(result, "has_more", hs_get(result, "next_cursor"));
    return r < 0 ? r : apply(db, args, hs_get(result, "deliveries"), withdraw, err);
}

static int add_row(hs_db *db, const char *sql, json_object *args, json_object *result, const char *name,
                   hs_error *err) {
    json_object *row = NULL;
    int r = hs_sql_row(db, sql, args, &row, err);
    hs_set(result, name, row);
    return r;
}

/* clang-format off */
#define ABLE_WORKERS \
    "SELECT count(*) AS workers, max(width) AS width FROM workers WHERE last_seen > :present " \
    "    AND " HAS("targets", ":target") " AND " HAS("engines", ":engine") \
    "    AND " IS_WELCOME(":posting", "workers.id")
/* clang-format on */

static int survey(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    uint64_t now = hs_get_u64(args, "now", 0);
    hs_set_u64(args, "present", now - HS_WORKER_PRESENT_MS);
    hs_set_u64(args, "fresh", now + hs_get_u64(args, "lease_ms", 0) - 2 * (uint64_t)HS_HEARTBEAT_MS);
    hs_set_u64(args, "limit", HS_REFUSALS_TOLD_MAX);
    if (add_row(db, ABLE_WORKERS, args, result, "able", err) < 0 ||
        add_row(db,
                "SELECT share FROM jobs WHERE posting = :posting AND state = " LEASED
                " AND until_ms > :fresh "
                "LIMIT 1",
                args, result, "worked_on", err) < 0 ||
        add_row(db,
                "SELECT seed, trials, failures, name, error FROM jobs "
                "WHERE posting = :posting AND state = " GIVEN_UP " ORDER BY share LIMIT 1",
                args, result, "given_up", err) < 0)
        return -EIO;
    return hs_sql_page(db, "SELECT name, refusal FROM refusals WHERE posting = :posting ORDER BY name", args,
                       result, "refusals", err);
}

int hs_postings_tend(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    hs_set_u64(args, "now", hs_clock_epoch_ms());
    if (update(db, args, err) < 0 || apply(db, args, hs_get(args, "offers"), offer, err) < 0 ||
        apply(db, args, hs_get(args, "withdrawals"), withdraw, err) < 0 ||
        apply(db, args, hs_get(args, "rejections"), hs_postings_refuse, err) < 0 ||
        hs_lease_rows_expire(db, args, err) < 0 || collect(db, args, result, err) < 0)
        return -EIO;
    hs_set_u64(result, "lease_ms", hs_get_u64(args, "lease_ms", 0));
    return survey(db, args, result, err);
}
