/* SPDX-License-Identifier: Apache-2.0 */
/* Queues of those who wait for an object. */
#pragma once

#include <sys/queue.h>

typedef struct hs_waiter hs_waiter;

/* All zeroes is the empty queue. Wake it before freeing it. */
typedef struct hs_waitq {
    LIST_HEAD(, hs_waiter) waiters;
} hs_waitq;

/* A lasting subscription to a queue, such as epoll's. notify may remove its own waiter, and no other. */
struct hs_waiter {
    LIST_ENTRY(hs_waiter) link;
    void (*notify)(hs_waiter *waiter, unsigned events);
};
void hs_waitq_add(hs_waitq *queue, hs_waiter *waiter);
void hs_waitq_remove(hs_waiter *waiter);

/* Makes every thread that waits on queue runnable, and passes events (POLLIN...) to every subscriber. */
void hs_waitq_wake(hs_waitq *queue, unsigned events);
