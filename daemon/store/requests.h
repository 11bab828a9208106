/* SPDX-License-Identifier: Apache-2.0 */
/* What a daemon can ask of its store, and be told by it. */
#pragma once

enum {
    HS_CHECKS_KEPT_MAX = 200,
    HS_BUNDLE_HASHES_MAX = 50000,
};

/* Arguments and results are maps; docs/protocol.md has the records and the results of the reads.
 * A read of one thing that is not there gives -ENOENT. */
typedef enum hs_store_op {
    /* {run, outcome?, failures?, only_update?}: adds the run or updates it. failures has the records of
     * outcome's failure and of its more_failures. */
    HS_STORE_SAVE_RUN,
    HS_STORE_ADD_TRIALS,  /* {run, rows}, packed as in job/rows.h: one that is already there is left as it is
                           */
    HS_STORE_ADD_FAILURE, /* {record, failure}: one of a sweep that its outcome will not hold */
    /* {id, outcome}: a confirmation of that failure, which takes its finding unless a check was skipped and
     * an earlier one had none skipped. The oldest checks go once it has HS_CHECKS_KEPT_MAX. */
    HS_STORE_ADD_CHECKS,
    HS_STORE_ADD_PROGRESS, /* {run, data} */
    HS_STORE_ADD_TOKEN,    /* {label, role, hash}; -EINVAL if the label or the hash is taken */
    HS_STORE_REVOKE_TOKEN, /* {label} */
    HS_STORE_TELL,         /* {topic}: for hs_store_listen */
    /* {run, heir, note?, awaited_until?}: saves a queued run as nobody's, and drops what it found. Reads show
     * it as `interrupted` once that time has passed. */
    HS_STORE_LEAVE_RUN,

    HS_STORE_GET_RUN,       /* {id} */
    HS_STORE_LIST_RUNS,     /* {project?, state?, target?, mode?, limit, cursor?} */
    HS_STORE_LIST_EVENTS,   /* {id, after?} */
    HS_STORE_LIST_TRIALS,   /* {run, limit, cursor?}, and the filters of trials.list */
    HS_STORE_GET_STRIP,     /* {run, limit, cursor?} */
    HS_STORE_GET_COVERAGE,  /* {run} */
    HS_STORE_LIST_FAILURES, /* {project?, run?, status?, property?, limit, cursor?} */
    HS_STORE_GET_FAILURE,   /* {id} */
    HS_STORE_GET_CHECKS,    /* {id}, of a failure */
    HS_STORE_GET_BUNDLE,    /* {hash}: or a prefix; -EINVAL if that fits several */
    HS_STORE_SEARCH,        /* {q} */
    HS_STORE_LIST_TOKENS,
    /* {before, states} gives {runs, trials, failures, bundles, bundle_hashes, digest, store_bytes} for the
     * runs that ended before that time in one of those states, which are joined by commas. A run that has
     * failures counts only if `failed` is among them. The bundles are those that no other run has. */
    HS_STORE_SURVEY_RUNS,

    /* The rest change something and have a result. Each does a bounded piece of work, so that others get
     * their turn while the caller asks again. */

    /* {heir?, id?} gives {runs}: the oldest of those left, each with its `note`. They are now the caller's.
     */
    HS_STORE_TAKE_RUNS,
    /* {before, states, max_bytes?} gives {runs, more, store_bytes, next_finished_at}. Removes runs of those
     * states, oldest first: those that SURVEY_RUNS would count, then more while the store is over max_bytes,
     * but not the last to end. next_finished_at is that of the next in line, if there is one. */
    HS_STORE_REMOVE_RUNS,
    /* Gives {offset, bytes, done}: the next piece, perhaps empty, of a file that holds the store as it was at
     * the first of these. A store that has tools of its own for this names them, with -ENOTSUP. */
    HS_STORE_READ_BACKUP,
    HS_STORE_END_BACKUP, /* after the last READ_BACKUP, whether or not that was done */

    /* For workers. These take the parameters of their methods, with secret_digest for worker_secret, and with
     * lease_ms. A worker that is not known gives -ENOENT. */
    HS_STORE_ADD_WORKER,
    HS_STORE_REMOVE_WORKER,
    HS_STORE_TRUST_WORKER,
    HS_STORE_LIST_WORKERS,
    HS_STORE_GET_OUTLOOK,
    HS_STORE_LEASE_JOB, /* gives {job?, queued}: the oldest that it can run, and how many are left for anyone
                         */
    HS_STORE_RENEW_JOB,
    HS_STORE_COMPLETE_JOB,
    HS_STORE_FAIL_JOB,
    /* {posting, run, target, lease_ms}, with a `tend` of docs/internals.md, gives a `tended`. */
    HS_STORE_TEND_POSTING,
    HS_STORE_CLOSE_POSTING, /* {posting} */
} hs_store_op;

/* For hs_store_listen: a job was queued; and, before a posting's id, one of its jobs has ended. */
#define HS_TOPIC_JOBS "jobs"
#define HS_TOPIC_NEWS "news "
