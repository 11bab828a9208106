/* SPDX-License-Identifier: Apache-2.0 */
/* The terms on which this job's executors are confined, which the keeper worked out. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/base/value.h"

typedef struct hs_terms {
    bool namespaces;
    bool seccomp;
    uint64_t landlock_abi; /* 0 for none */
    const char *scratch;   /* the job's one writable folder */
    uint64_t scratch_bytes_max;
    uint64_t user_tasks_max; /* for RLIMIT_NPROC */
    json_object *readable;   /* paths, for Landlock */
    json_object *listable;
    json_object *devices;
} hs_terms;

/* Asks the keeper the first time. The terms last as long as the process. */
int hs_terms_get(const hs_terms **ret, hs_error *err);

/* Has the keeper compare the job with its limits now. */
void hs_terms_check_limits(void);
