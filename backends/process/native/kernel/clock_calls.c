/* SPDX-License-Identifier: Apache-2.0 */
/* The system calls that read the clocks, and that sleep. */

#include <sys/times.h>

#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/wait.h"
#include "backends/process/native/memory/guest.h"

enum {
    NS_PER_CLOCK_TICK = 10000000
};

/* A negative clock id names the CPU time of the task whose id is its complement, shifted. */
enum {
    CPU_CLOCK_SHIFT = 3,
    CPU_CLOCK_OF_THREAD = 4
};

static int write_time(uint64_t address, uint64_t time_ns) {
    struct timespec time = hs_timespec_from_ns(time_ns);
    return HS_GUEST_PUT(address, time);
}

static const uint64_t *cpu_ticks(const hs_thread *caller, clockid_t clock) {
    if (clock >= 0)
        return clock == CLOCK_THREAD_CPUTIME_ID    ? &caller->ticks
               : clock == CLOCK_PROCESS_CPUTIME_ID ? &caller->process->ticks
                                                   : NULL;
    int id = ~clock >> CPU_CLOCK_SHIFT;
    if (clock & CPU_CLOCK_OF_THREAD) {
        const hs_thread *thread = id ? hs_thread_find(id) : caller;
        return thread ? &thread->ticks : NULL;
    }
    const hs_process *process = id ? hs_process_find(id) : caller->process;
    return process ? &process->ticks : NULL;
}

static int read_clock(const hs_call *call, uint64_t *ret_ns) {
    clockid_t clock = (clockid_t)call->args[0];
    if (hs_clock_is_realtime(clock) || hs_clock_is_monotonic(clock)) {
        *ret_ns = hs_clock_is_realtime(clock) ? hs_realtime_ns() : hs_now_ns();
        return 0;
    }
    const uint64_t *ticks = cpu_ticks(call->thread, clock);
    if (!ticks)
        return -EINVAL;
    *ret_ns = *ticks * HS_TICK_NS;
    return 0;
}

long hs_sys_clock_gettime(hs_call *call) {
    uint64_t time_ns;
    int r = read_clock(call, &time_ns);
    return r < 0 ? r : write_time(call->args[1], time_ns);
}

long hs_sys_clock_getres(hs_call *call) {
    uint64_t time_ns;
    int r = read_clock(call, &time_ns);
    return r < 0 || !call->args[1] ? r : write_time(call->args[1], 1);
}

long hs_sys_gettimeofday(hs_call *call) {
    struct timeval now = hs_timeval_from_ns(hs_realtime_ns());
    struct timezone utc = {0};
    int r = call->args[0] ? HS_GUEST_PUT(call->args[0], now) : 0;
    return r == 0 && call->args[1] ? HS_GUEST_PUT(call->args[1], utc) : r;
}

long hs_sys_time(hs_call *call) {
    time_t now = (time_t)(hs_realtime_ns() / HS_NS_PER_SECOND);
    return call->args[0] && HS_GUEST_PUT(call->args[0], now) < 0 ? -EFAULT : now;
}

long hs_sys_times(hs_call *call) {
    const hs_process *process = call->thread->process;
    struct tms used = {.tms_utime = (clock_t)(process->ticks * HS_TICK_NS / NS_PER_CLOCK_TICK),
                       .tms_cutime = (clock_t)(process->children_ticks * HS_TICK_NS / NS_PER_CLOCK_TICK)};
    if (call->args[0] && HS_GUEST_PUT(call->args[0], used) < 0)
        return -EFAULT;
    return (long)(hs_now_ns() / NS_PER_CLOCK_TICK);
}

static long sleep_on(hs_call *call, clockid_t clock, bool absolute, uint64_t wanted, uint64_t remaining) {
    if (call->attempt == 0) {
        uint64_t time_ns;
        int r = hs_guest_read_time(wanted, &time_ns);
        if (r < 0)
            return r;
        hs_call_set_deadline(call, clock, absolute, time_ns);
    }
    long r = hs_block(call, "for a sleep to end");
    if (r != HS_INTERRUPTED)
        return r == -ETIMEDOUT ? 0 : r;
    if (!absolute && remaining && write_time(remaining, call->deadline_ns - hs_now_ns()) < 0)
        return -EFAULT;
    return -EINTR;
}

long hs_sys_nanosleep(hs_call *call) {
    return sleep_on(call, CLOCK_MONOTONIC, false, call->args[0], call->args[1]);
}

long hs_sys_clock_nanosleep(hs_call *call) {
    clockid_t clock = (clockid_t)call->args[0];
    if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID)
        return hs_unsupported("sleeping on a CPU-time clock");
    return hs_clock_check_timed(clock)
               ?: sleep_on(call, clock, call->args[1] & TIMER_ABSTIME, call->args[2], call->args[3]);
}
