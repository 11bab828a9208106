/* SPDX-License-Identifier: Apache-2.0 */
/* What the queue's rules share with its check that needs no search. */
#pragma once

#include "backends/history/facts.h"

enum {
    HS_QUEUE_ENQUEUE,
    HS_QUEUE_DEQUEUE,
};

/* Whether a dequeue took something, or nothing, that nobody saw. */
static inline bool hs_queue_is_blind(const hs_call *call) {
    return call->kind == HS_QUEUE_DEQUEUE && !call->has_result;
}

/* Decides linearizability for one key on which no value is enqueued twice. Each of values is a fact that
 * its enqueue gives and that the dequeues which returned it need. */
hs_history_verdict hs_queue_decide_distinct(const hs_machine *machine, const hs_facts *values);
