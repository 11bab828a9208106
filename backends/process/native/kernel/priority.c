/* SPDX-License-Identifier: Apache-2.0 */
/* Priorities, policies and CPU affinity. A thread reads back what it set, within an ordinary user's rights.
 * No program can count on them for where it is preempted, so they change nothing that we simulate. */
#include <linux/ioprio.h>
#include <sched.h>

#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/kernel/world.h"
#include "backends/process/native/memory/guest.h"

enum {
    ALL_CPUS = (1 << HS_GUEST_CPUS) - 1,
    NICE_MAX = 19,
    REAL_TIME_PRIORITY_MAX = 99,
    QUANTUM_NS = 4000000,
};

static int find(const hs_call *call, uint64_t tid, hs_priority **ret) {
    hs_thread *thread = (int)tid == 0 ? call->thread : hs_thread_find((int)tid);
    if (!thread || thread->process->machine != hs_here())
        return -ESRCH;
    *ret = &thread->priority;
    return 0;
}

static int find_for_policy(const hs_call *call, hs_priority **ret) {
    return (int)call->args[0] < 0 ? -EINVAL : find(call, call->args[0], ret);
}

static bool is_chosen(const hs_call *call, int which, const hs_thread *thread) {
    int who = (int)call->args[1];
    if (thread->process->machine != hs_here())
        return false;
    if (which == PRIO_PROCESS)
        return thread->tid == (who ?: call->thread->tid);
    if (which == PRIO_PGRP)
        return thread->process->group_id == (who ?: call->thread->process->group_id);
    return who == 0 || who == HS_GUEST_UID;
}

#define EACH_CHOSEN(thread, call, which)                                                                     \
    for (hs_thread * (thread) = TAILQ_FIRST(&hs_the_world->threads); (thread);                               \
         (thread) = TAILQ_NEXT(thread, link))                                                                \
        if (is_chosen(call, which, thread))

/* The kernel gives 20 less the nice value, which is never negative. */
long hs_sys_getpriority(hs_call *call) {
    if ((uint32_t)call->args[0] > PRIO_USER)
        return -EINVAL;
    long highest = -ESRCH;
    EACH_CHOSEN(thread, call, (int)call->args[0])
    highest = HS_MAX(highest, NICE_MAX + 1 - thread->priority.nice);
    return highest;
}

long hs_sys_setpriority(hs_call *call) {
    if ((uint32_t)call->args[0] > PRIO_USER)
        return -EINVAL;
    int nice = HS_MIN((int)call->args[2], NICE_MAX);
    long r = -ESRCH;
    EACH_CHOSEN(thread, call, (int)call->args[0]) {
        r = nice < thread->priority.nice || r == -EACCES ? -EACCES : 0;
        thread->priority.nice = HS_MAX(thread->priority.nice, nice);
    }
    return r;
}

long hs_sys_ioprio_get(hs_call *call) {
    uint32_t which = (uint32_t)call->args[0] - IOPRIO_WHO_PROCESS;
    if (which > PRIO_USER)
        return -EINVAL;
    EACH_CHOSEN(thread, call, (int)which)
    return thread->priority.io;
    return -ESRCH;
}

long hs_sys_ioprio_set(hs_call *call) {
    uint32_t which = (uint32_t)call->args[0] - IOPRIO_WHO_PROCESS;
    uint16_t io = (uint16_t)call->args[2];
    if (IOPRIO_PRIO_CLASS(io) == IOPRIO_CLASS_RT)
        return -EPERM;
    if (which > PRIO_USER || IOPRIO_PRIO_CLASS(io) > IOPRIO_CLASS_IDLE)
        return -EINVAL;
    long r = -ESRCH;
    EACH_CHOSEN(thread, call, (int)which) {
        thread->priority.io = io;
        r = 0;
    }
    return r;
}

long hs_sys_sched_getaffinity(hs_call *call) {
    uint32_t size = (uint32_t)call->args[1];
    hs_priority *priority;
    int r = size == 0 || size % sizeof(uint64_t) != 0 ? -EINVAL : find(call, call->args[0], &priority);
    if (r < 0)
        return r;
    uint64_t cpus = ALL_CPUS & ~priority->barred_cpus;
    return HS_GUEST_PUT(call->args[2], cpus) ?: (long)sizeof cpus;
}

long hs_sys_sched_setaffinity(hs_call *call) {
    uint8_t cpus = 0;
    hs_priority *priority;
    int r = (uint32_t)call->args[1] ? HS_GUEST_GET(call->args[2], cpus) : 0;
    if (r < 0 || (r = find(call, call->args[0], &priority)) < 0)
        return r;
    if (!(cpus & ALL_CPUS))
        return -EINVAL;
    priority->barred_cpus = ALL_CPUS & ~cpus;
    return 0;
}

long hs_sys_getcpu(hs_call *call) {
    const unsigned cpu = (unsigned)__builtin_ctz(~call->thread->priority.barred_cpus), node = 0;
    int r = call->args[0] ? HS_GUEST_PUT(call->args[0], cpu) : 0;
    return r == 0 && call->args[1] ? HS_GUEST_PUT(call->args[1], node) : r;
}

/* Only the real-time policies have levels, which start at 1. */
static int highest_level(int policy) {
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        return REAL_TIME_PRIORITY_MAX;
    return policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE ? 0 : -EINVAL;
}

long hs_sys_sched_get_priority_max(hs_call *call) {
    return (int)call->args[0] == SCHED_DEADLINE ? 0 : highest_level((int)call->args[0]);
}

long hs_sys_sched_get_priority_min(hs_call *call) {
    long highest = hs_sys_sched_get_priority_max(call);
    return HS_MIN(highest, 1);
}

static int check_level(int policy, uint64_t address) {
    int level, highest = highest_level(policy & ~SCHED_RESET_ON_FORK);
    int r = address ? HS_GUEST_GET(address, level) : -EINVAL;
    if (r < 0)
        return r;
    if (highest < 0 || level > highest || level < HS_MIN(highest, 1))
        return -EINVAL;
    return level > 0 ? -EPERM : 0;
}

long hs_sys_sched_setscheduler(hs_call *call) {
    hs_priority *priority;
    int r = find_for_policy(call, &priority);
    if (r == 0 && (r = check_level((int)call->args[1], call->args[2])) == 0)
        priority->policy = (int)call->args[1];
    return r;
}

long hs_sys_sched_getscheduler(hs_call *call) {
    hs_priority *priority;
    return find_for_policy(call, &priority) ?: priority->policy;
}

long hs_sys_sched_setparam(hs_call *call) {
    hs_priority *priority;
    return find_for_policy(call, &priority) ?: check_level(priority->policy, call->args[1]);
}

long hs_sys_sched_getparam(hs_call *call) {
    const int level = 0;
    hs_priority *priority;
    return find_for_policy(call, &priority) ?: call->args[1] ? HS_GUEST_PUT(call->args[1], level) : -EINVAL;
}

long hs_sys_sched_rr_get_interval(hs_call *call) {
    const struct timespec quantum = hs_timespec_from_ns(QUANTUM_NS);
    hs_priority *priority;
    return find_for_policy(call, &priority) ?: HS_GUEST_PUT(call->args[1], quantum);
}
