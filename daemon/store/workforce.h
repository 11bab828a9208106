/* SPDX-License-Identifier: Apache-2.0 */
/* What the files of the workers' queue share. A posting is a run as its workers see it, and its jobs are the
 * shares of its trials that are on offer. */
#pragma once

#include "daemon/store/database.h"
#include "daemon/store/lease.h"

/* A job's state, for SQL. */
#define QUEUED "0"
#define LEASED "1"
#define DONE "2"
#define GIVEN_UP "3"
_Static_assert(HS_LEASE_QUEUED == 0 && HS_LEASE_LEASED == 1 && HS_LEASE_DONE == 2 && HS_LEASE_GIVEN_UP == 3,
               "the states are stored by number");

/* A worker's targets and engines are stored with a comma on each side of every name. */
#define HAS(names, name) INSTR "(" names ", ',' || " name " || ',') > 0"
#define IS_WELCOME(posting, worker_id)                                                                       \
    "NOT EXISTS (SELECT 1 FROM refusals WHERE refusals.posting = " posting                                   \
    " AND refusals.worker_id = " worker_id ")"

/* lease_rows.c */

#define LEASE_COLUMNS "number AS job, posting, state, holder, fence, until_ms, failures"

/* job is a row of LEASE_COLUMNS. */
hs_lease hs_lease_row_read(json_object *job);
/* Also sets those of `name`, `error`, `trusted`, `results`, `elapsed_us` and `remark` that job was given. */
int hs_lease_row_save(hs_db *db, json_object *job, const hs_lease *lease, hs_error *err);
/* Those of args.worker. */
int hs_lease_rows_release(hs_db *db, json_object *args, hs_error *err);
/* Those of args.posting, as of args.now. */
int hs_lease_rows_expire(hs_db *db, json_object *args, hs_error *err);

/* postings.c */

/* refusal is {posting, worker_id, name, error}: that worker gets no more of that posting. */
int hs_postings_refuse(hs_db *db, json_object *refusal, hs_error *err);
/* Removes those of runs that have ended, as one does whose daemon died. */
int hs_postings_purge(hs_db *db, hs_error *err);

/* workers.c */

/* Checks args.worker_id and args.secret_digest, and notes that it was seen. Adds `now`, and the worker's
 * `worker` (its number), `name`, `trusted`, `targets` and `engines`. -ENOENT if there is none such. */
int hs_workers_admit(hs_db *db, json_object *args, hs_error *err);
