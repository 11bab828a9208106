/* SPDX-License-Identifier: Apache-2.0 */
/* A worker's calls about a job. Each loads the job's lease, has lease.c decide, and saves it. */
#include <inttypes.h>

#include "daemon/store/workforce.h"
#include "protocol/base/text.h"
#include "protocol/control/workers.h"

/* IS TRUE keeps the database from making a join of it, which would read and sort the whole queue. */
/* clang-format off */
#define OLDEST_FIT_JOB \
    "SELECT " LEASE_COLUMNS " FROM jobs WHERE state = " QUEUED " AND (posting IN (" \
    "    SELECT id FROM postings WHERE " HAS(":targets", "target") " AND " HAS(":engines", "engine") \
    "        AND " IS_WELCOME("postings.id", ":worker_id") ")) IS TRUE " \
    "ORDER BY number LIMIT 1" SKIP_LOCKED
/* clang-format on */

static void copy(json_object *to, json_object *from, const char *key) {
    hs_set(to, key, json_object_get(hs_get(from, key)));
}

static uint64_t term_of(json_object *args) {
    return hs_get_u64(args, "now", 0) + hs_get_u64(args, "lease_ms", 0);
}

/* The knowledge is large, and changes only between a search's generations. */
static int add_knowledge(hs_db *db, json_object *args, json_object *told, hs_error *err) {
    uint64_t lessons = hs_get_u64(told, "lessons", 0);
    json_object_object_del(told, "lessons");
    if (lessons == 0)
        return 0;
    hs_set_format(told, "knowledge_id", "%s.%" PRIu64 ".", hs_get_text(told, "posting", ""), lessons);
    if (strstr(hs_get_text(args, "known", ""), hs_get_text(told, "knowledge_id", "")))
        return 0;
    HS_AUTO_VALUE json_object *row = NULL;
    int r = hs_sql_row(db, "SELECT knowledge FROM postings WHERE id = :posting", told, &row, err);
    copy(told, row, "knowledge");
    return r;
}

static int grant(hs_db *db, json_object *args, json_object *job, json_object *result, hs_error *err) {
    hs_lease lease = hs_lease_row_read(job);
    HS_ASSERT(hs_lease_grant(&lease, hs_get_u64(args, "worker", 0), term_of(args)));
    copy(job, args, "name");
    copy(job, args, "worker_id");
    json_object *told = NULL;
    if (hs_lease_row_save(db, job, &lease, err) < 0 ||
        hs_sql_row(
            db,
            "SELECT posting, run_id, runs.target, mode, runs.seed, terms, inputs, lessons, jobs.trials, "
            "    orders, fence "
            "FROM jobs JOIN postings ON postings.id = posting JOIN runs ON runs.id = run_id "
            "WHERE jobs.number = :job",
            job, &told, err) <= 0)
        return -EIO;
    hs_set(result, "job", told);
    hs_set_format(told, "job_id", "job_%016" PRIx64, hs_get_u64(job, "job", 0));
    copy(told, args, "lease_ms");
    json_object_object_foreach(hs_get(told, "terms"), key, value)
        hs_set(told, key, json_object_get(value));
    json_object_object_del(told, "terms");
    return add_knowledge(db, args, told, err);
}

/* A worker has one job at a time, so one that asks has not heard of any that it holds. */
int hs_jobs_lease(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    HS_AUTO_VALUE json_object *job = NULL;
    HS_AUTO_VALUE json_object *left = NULL;
    if (hs_workers_admit(db, args, err) < 0 || hs_lease_rows_release(db, args, err) < 0 ||
        hs_sql_row(db, OLDEST_FIT_JOB, args, &job, err) < 0 ||
        (job && grant(db, args, job, result, err) < 0) ||
        hs_sql_row(db, "SELECT count(*) AS queued FROM jobs WHERE state = " QUEUED, NULL, &left, err) < 0)
        return hs_error_code(err->code);
    copy(result, left, "queued");
    return 0;
}

/* A job that was withdrawn or collected leaves *ret NULL, whose lease is one that is done. */
static int find(hs_db *db, json_object *args, json_object **ret, hs_error *err) {
    const char *digits = hs_text_after(hs_get_text(args, "job_id", ""), "job_");
    uint64_t number;
    if (!digits || hs_text_to_u64(digits, 16, &number) < 0)
        return hs_error_say(err, -ENOENT, "there is no job %.80s", hs_get_text(args, "job_id", ""));
    hs_set_u64(args, "job", number);
    return hs_workers_admit(db, args, err)
               ?: hs_sql_row(db, "SELECT " LEASE_COLUMNS " FROM jobs WHERE number = :job", args, ret, err);
}

static hs_ticket ticket_of(json_object *args) {
    return (hs_ticket){hs_get_u64(args, "worker", 0), hs_get_u64(args, "fence", 0)};
}

int hs_jobs_renew(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    HS_AUTO_VALUE json_object *job = NULL;
    if (find(db, args, &job, err) < 0)
        return hs_error_code(err->code);
    hs_lease lease = hs_lease_row_read(job);
    bool ok = hs_lease_renew(&lease, ticket_of(args), term_of(args));
    hs_set_bool(result, "ok", ok);
    hs_set_bool(result, "continue", ok);
    return ok ? hs_lease_row_save(db, job, &lease, err) : 0;
}

int hs_jobs_complete(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    HS_AUTO_VALUE json_object *job = NULL;
    if (find(db, args, &job, err) < 0)
        return hs_error_code(err->code);
    hs_lease lease = hs_lease_row_read(job);
    bool ok = hs_lease_complete(&lease, ticket_of(args));
    hs_set_bool(result, "ok", ok);
    if (!ok)
        return 0;
    static const char *const delivered[] = {"trusted", "results", "elapsed_us", "remark"};
    for (size_t i = 0; i < HS_COUNT(delivered); i++)
        copy(job, args, delivered[i]);
    return hs_lease_row_save(db, job, &lease, err);
}

int hs_jobs_fail(hs_db *db, json_object *args, json_object *result, hs_error *err) {
    HS_AUTO_VALUE json_object *job = NULL;
    if (find(db, args, &job, err) < 0)
        return hs_error_code(err->code);
    hs_lease lease = hs_lease_row_read(job);
    bool is_unfit = hs_get_bool(args, "unfit");
    bool ok = (is_unfit ? hs_lease_release : hs_lease_fail)(&lease, ticket_of(args));
    hs_set_bool(result, "ok", ok);
    if (!ok)
        return 0;
    copy(job, args, "error");
    copy(args, job, "posting");
    return hs_lease_row_save(db, job, &lease, err) ?: is_unfit ? hs_postings_refuse(db, args, err) : 0;
}
