/* SPDX-License-Identifier: Apache-2.0 */
/* Makes random histories, and judges small ones by trying every order. It shares no code with the
 * checkers: its objects are plain arrays, and it takes no shortcut. */
#pragma once

#include <hairspring/history.h>

#include "protocol/base/rng.h"

typedef enum subject_kind {
    REGISTER,
    CAS_REGISTER,
    MULTI_REGISTER,
    KV,
    SET,
    QUEUE,
    MUTEX,
    STACK, /* through the header, as a user's own model */
    SUBJECT_COUNT,
} subject_kind;

extern const char *const subject_names[SUBJECT_COUNT];

enum {
    KEYS_MAX = 2,
    PROCESSES_MAX = 128,
};

typedef struct workload {
    subject_kind subject;
    unsigned operation_count, process_count, key_count;
    unsigned value_count; /* 0 makes every value distinct */

    /* Chances, in 1000: that an operation fails, times out, or returns what an earlier state would have. */
    unsigned fail_chance, info_chance, stale_chance;
} workload;

/* Runs clients against a real object. Without stale results the history is linearizable. */
void record_workload(hs_history *history, const workload *load, hs_rng *rng);

hs_history_options options_for(subject_kind subject, hs_consistency consistency);

bool oracle_accepts(hs_history *history, subject_kind subject, bool sequential,
                    const hs_history_op *operations, size_t count);

/* Whether the operations can happen one after the other. */
bool oracle_accepts_order(hs_history *history, subject_kind subject, const uint32_t *order, size_t count);
