/* SPDX-License-Identifier: Apache-2.0 */
/* One check of one history, and the checkers that can make it. Each fills in the history's result. */
#pragma once

#include "backends/history/part.h"

typedef struct hs_checker {
    hs_history *history;
    const hs_history_options *options;
    hs_history_result *result;
    hs_heap *heap;
    hs_allowance allowance;
    uint32_t *keys; /* by operation: its key's number */
} hs_checker;

void hs_check_order(hs_checker *checker, const hs_rules *rules);
void hs_check_set_full(hs_checker *checker);
void hs_check_counter(hs_checker *checker);

/* Sets the verdict and empties the message, which hs_say and its kin then write. */
void hs_conclude(hs_checker *checker, hs_history_verdict verdict, const char *reason);
HS_PRINTF(2, 3) void hs_say(hs_checker *checker, const char *format, ...);

/* "line 7: cas [1 2] on key 5 by process 3" */
void hs_say_operation(hs_checker *checker, uint32_t operation);

/* " on key 5", unless key is nil. */
void hs_say_key(hs_checker *checker, hs_datum key);

void hs_conclude_halted(hs_checker *checker, hs_halt halt);
void hs_conclude_refused(hs_checker *checker, const char *model, uint32_t operation, const char *objection);

/* Sorts operations, and drops repeats and HS_NONE. */
hs_history_explanation *hs_explanation_new(hs_checker *checker, const uint32_t *operations, size_t count,
                                           uint32_t culprit);
