/* SPDX-License-Identifier: Apache-2.0 */
/* Subscribers are told in the order they came. */
#include "backends/process/native/kernel/waitq.h"

#include <stddef.h>

void hs_waitq_add(hs_waitq *queue, hs_waiter *waiter) {
    hs_waiter *last = LIST_FIRST(&queue->waiters);
    if (!last) {
        LIST_INSERT_HEAD(&queue->waiters, waiter, link);
        return;
    }
    while (LIST_NEXT(last, link))
        last = LIST_NEXT(last, link);
    LIST_INSERT_AFTER(last, waiter, link);
}

void hs_waitq_remove(hs_waiter *waiter) {
    if (!waiter->link.le_prev)
        return;
    LIST_REMOVE(waiter, link);
    waiter->link.le_prev = NULL;
}

void hs_waitq_wake(hs_waitq *queue, unsigned events) {
    for (hs_waiter *waiter = LIST_FIRST(&queue->waiters), *next; waiter; waiter = next) {
        next = LIST_NEXT(waiter, link);
        waiter->notify(waiter, events);
    }
}
