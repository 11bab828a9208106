/* SPDX-License-Identifier: Apache-2.0 */
/* A wait of 5 ms for work that takes none. A stalled worker makes it expire; one of 5 s never does. */
#include "race.h"

#include <semaphore.h>
#include <time.h>

static sem_t done;

static void *work(void *unused) {
    sem_post(&done); /* BUG */
    return unused;
}

static void *await(void *unused) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += fixed ? 0 : 5000000;
    deadline.tv_sec += (fixed ? 5 : 0) + deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    if (sem_timedwait(&done, &deadline) < 0)
        exit(3);
    return unused;
}

int main(int argc, char **argv) {
    read_variant(argc, argv);
    sem_init(&done, 0, 0);
    run_both(work, await);
    return 0;
}
