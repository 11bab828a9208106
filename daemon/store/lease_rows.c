/* SPDX-License-Identifier: Apache-2.0 */
/* Leases as rows of the table `jobs`: reading and saving one, and taking back those that are over. */
#include "daemon/store/workforce.h"
#include "protocol/base/alloc.h"

static int tell_coordinator(hs_db *db, const char *posting, hs_error *err) {
    HS_AUTO_FREE char *topic = hs_format(HS_TOPIC_NEWS "%s", posting);
    return hs_sql_notify(db, topic, err);
}

hs_lease hs_lease_row_read(json_object *job) {
    return (hs_lease){
        .state = (hs_lease_state)hs_get_u64(job, "state", HS_LEASE_DONE),
        .ticket = {hs_get_u64(job, "holder", 0), hs_get_u64(job, "fence", 0)},
        .until_ms = hs_get_u64(job, "until_ms", 0),
        .failures = hs_get_u64(job, "failures", 0),
    };
}

int hs_lease_row_save(hs_db *db, json_object *job, const hs_lease *lease, hs_error *err) {
    hs_set_u64(job, "state", lease->state);
    hs_set_u64(job, "holder", lease->ticket.worker);
    hs_set_u64(job, "fence", lease->ticket.fence);
    hs_set_u64(job, "until_ms", lease->until_ms);
    hs_set_u64(job, "failures", lease->failures);
    int r =
        hs_sql_run(db,
                   "UPDATE jobs SET state = :state, holder = :holder, fence = :fence, until_ms = :until_ms, "
                   "    failures = :failures, name = coalesce(:name, name), "
                   "    worker_id = coalesce(:worker_id, worker_id), error = :error, trusted = :trusted, "
                   "    elapsed_us = :elapsed_us, remark = :remark, results = :results "
                   "WHERE number = :job",
                   job, err);
    if (r < 0 || lease->state == HS_LEASE_LEASED)
        return r;
    return lease->state == HS_LEASE_QUEUED ? hs_sql_notify(db, HS_TOPIC_JOBS, err)
                                           : tell_coordinator(db, hs_get_text(job, "posting", ""), err);
}

int hs_lease_rows_release(hs_db *db, json_object *args, hs_error *err) {
    HS_AUTO_VALUE json_object *page = hs_new_object();
    int r = hs_sql_page(db, "SELECT " LEASE_COLUMNS " FROM jobs WHERE holder = :worker AND state = " LEASED,
                        args, page, "jobs", err);
    HS_VALUE_FOREACH(job, hs_get(page, "jobs")) {
        hs_lease lease = hs_lease_row_read(job);
        if (r >= 0 && hs_lease_release(&lease, lease.ticket))
            r = hs_lease_row_save(db, job, &lease, err);
    }
    return r;
}

int hs_lease_rows_expire(hs_db *db, json_object *args, hs_error *err) {
    HS_AUTO_VALUE json_object *page = hs_new_object();
    int r = hs_sql_page(db,
                        "SELECT " LEASE_COLUMNS " FROM jobs "
                        "WHERE posting = :posting AND state = " LEASED " AND until_ms <= :now",
                        args, page, "jobs", err);
    HS_VALUE_FOREACH(job, hs_get(page, "jobs")) {
        hs_lease lease = hs_lease_row_read(job);
        hs_set_text(job, "error", "it fell silent, and its lease ran out");
        if (r >= 0 && hs_lease_expire(&lease, hs_get_u64(args, "now", 0)))
            r = hs_lease_row_save(db, job, &lease, err);
    }
    return r;
}
