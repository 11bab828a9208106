/* SPDX-License-Identifier: Apache-2.0 */
/* Nice values, policies, I/O priorities and CPU affinity, for an ordinary user. */
#include "check.h"

#include <linux/ioprio.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    NOBODY = 1 << 30 /* above any pid */
};

static void check_policies(void) {
    struct sched_param none = {0}, one = {1};
    struct timespec quantum;
    CHECK(sched_setscheduler(0, SCHED_BATCH, &none) == 0 && sched_getscheduler(getpid()) == SCHED_BATCH);
    CHECK(sched_setparam(0, &none) == 0 && sched_rr_get_interval(0, &quantum) == 0);
    CHECK_FAILS(sched_setparam(0, &one), EINVAL);
    CHECK_FAILS(sched_setscheduler(0, SCHED_FIFO, &none), EINVAL);
    CHECK_FAILS(sched_setscheduler(0, 77, &none), EINVAL);
    CHECK_FAILS(sched_getscheduler(-1), EINVAL);
    CHECK_FAILS(sched_getparam(NOBODY, &none), ESRCH);
    CHECK_FAILS(sched_get_priority_min(-23), EINVAL);
    CHECK_FAILS(sched_get_priority_max(-23), EINVAL);
}

int main(void) {
    CHECK(setrlimit(RLIMIT_NICE, &(struct rlimit){0, 0}) == 0);
    CHECK(setpriority(PRIO_PROCESS, 0, 100) == 0 && getpriority(PRIO_PROCESS, getpid()) == 19);
    CHECK_FAILS(setpriority(PRIO_PROCESS, 0, 18), EACCES);
    CHECK_FAILS(setpriority(PRIO_PGRP, NOBODY, 19), ESRCH);
    CHECK_FAILS(getpriority(3, 0), EINVAL);

    int idle = IOPRIO_PRIO_VALUE(IOPRIO_CLASS_IDLE, 0);
    CHECK(syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, idle) == 0);
    CHECK(syscall(SYS_ioprio_get, IOPRIO_WHO_PROCESS, 0) == idle);
    CHECK_FAILS(syscall(SYS_ioprio_get, 0, 0), EINVAL);
    check_policies();

    cpu_set_t cpus;
    CHECK_FAILS(sched_getaffinity(NOBODY, sizeof cpus, &cpus), ESRCH);
    CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    int last = CPU_SETSIZE - 1;
    while (!CPU_ISSET(last, &cpus))
        last--;
    CPU_ZERO(&cpus);
    CHECK_FAILS(sched_setaffinity(0, sizeof cpus, &cpus), EINVAL);
    CPU_SET(last, &cpus);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0 && sched_getcpu() == last);

    if (fork() == 0) {
        CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) == 1);
        CHECK(getpriority(PRIO_PROCESS, 0) == 19 && sched_getscheduler(0) == SCHED_BATCH);
        _exit(0);
    }
    int status;
    CHECK(wait(&status) > 0 && status == 0);
    return passed();
}
