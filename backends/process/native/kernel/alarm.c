/* SPDX-License-Identifier: Apache-2.0 */
/* Timers that send signals. */
#include "backends/process/native/kernel/alarm.h"

#include <limits.h>

#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/signal.h"
#include "backends/process/native/kernel/timer.h"
#include "backends/process/native/memory/guest.h"

enum {
    INTERVAL_TIMER_ID = -1
};

typedef struct hs_alarm {
    LIST_ENTRY(hs_alarm) link;
    hs_timer timer;
    hs_process *process;
    int id;
    clockid_t clock;
    struct sigevent event;
    uint64_t interval_ns;
    int overruns;
} hs_alarm;

static int overruns_after(int before, uint64_t more) {
    return (int)HS_MIN(before + (int64_t)HS_MIN(more, UINT32_MAX), INT_MAX);
}

/* An expiry that finds the last one's signal still pending is an overrun, not another signal. */
static bool add_overruns(hs_signal_queue *queue, hs_alarm *alarm, uint64_t count) {
    HS_VECTOR_FOREACH(info, &queue->infos) {
        if (info->si_code == SI_TIMER && info->si_timerid == alarm->id) {
            alarm->overruns = info->si_overrun = overruns_after(info->si_overrun, count);
            return true;
        }
    }
    return false;
}

static void send_signal(hs_alarm *alarm, uint64_t expiries) {
    if (alarm->id == INTERVAL_TIMER_ID) {
        hs_signal_process(alarm->process, &(siginfo_t){.si_signo = SIGALRM, .si_code = SI_KERNEL});
        return;
    }
    if (alarm->event.sigev_notify == SIGEV_NONE || add_overruns(&alarm->process->signals, alarm, expiries))
        return;
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link)
        if (thread->process == alarm->process && add_overruns(&thread->signals, alarm, expiries))
            return;

    siginfo_t info = {.si_signo = alarm->event.sigev_signo, .si_code = SI_TIMER};
    info.si_timerid = alarm->id;
    info.si_overrun = alarm->overruns = overruns_after(0, expiries - 1);
    info.si_value = alarm->event.sigev_value;
    if (alarm->event.sigev_notify != SIGEV_THREAD_ID)
        hs_signal_process(alarm->process, &info);
    else if ((thread = hs_thread_find(alarm->event._sigev_un._tid)))
        hs_signal_thread(thread, &info);
}

static void ring(hs_timer *timer) {
    hs_alarm *alarm = HS_CONTAINER(timer, hs_alarm, timer);
    uint64_t late_ns = hs_now_ns() - timer->deadline_ns, interval_ns = alarm->interval_ns;
    if (interval_ns > 0)
        hs_timer_start(timer, hs_deadline_after(interval_ns - late_ns % interval_ns));
    send_signal(alarm, 1 + (interval_ns > 0 ? late_ns / interval_ns : 0));
}

static hs_alarm *find(hs_process *process, int id) {
    hs_alarm *alarm;
    LIST_FOREACH(alarm, &process->alarms, link)
        if (alarm->id == id)
            break;
    return alarm;
}

static hs_alarm *add(hs_process *process, int id) {
    hs_alarm *alarm = HS_WORLD_NEW(hs_alarm);
    *alarm = (hs_alarm){.timer.fire = ring, .process = process, .id = id};
    LIST_INSERT_HEAD(&process->alarms, alarm, link);
    return alarm;
}

static void drop(hs_alarm *alarm) {
    hs_timer_stop(&alarm->timer);
    LIST_REMOVE(alarm, link);
    hs_arena_free(alarm);
}

void hs_alarms_drop(hs_process *process, bool keep_interval_timer) {
    for (hs_alarm *alarm = LIST_FIRST(&process->alarms), *next; alarm; alarm = next) {
        next = LIST_NEXT(alarm, link);
        if (!keep_interval_timer || alarm->id != INTERVAL_TIMER_ID)
            drop(alarm);
    }
}

static uint64_t remaining_ns(const hs_alarm *alarm) {
    return alarm->timer.running ? alarm->timer.deadline_ns - hs_now_ns() : 0;
}

static void set(hs_alarm *alarm, uint64_t value_ns, uint64_t interval_ns, bool absolute) {
    uint64_t deadline_ns = absolute ? hs_deadline_at(alarm->clock, value_ns) : hs_deadline_after(value_ns);
    alarm->interval_ns = interval_ns;
    alarm->timer.repeats = interval_ns > 0;
    alarm->timer.follows_realtime = absolute && hs_clock_is_realtime(alarm->clock);
    hs_timer_start(&alarm->timer, value_ns == 0 ? HS_NEVER : deadline_ns);
    hs_clock_advance(0);
}

static hs_alarm *interval_timer(const hs_call *call) {
    hs_process *process = call->thread->process;
    return find(process, INTERVAL_TIMER_ID) ?: add(process, INTERVAL_TIMER_ID);
}

long hs_sys_alarm(hs_call *call) {
    hs_alarm *alarm = interval_timer(call);
    uint64_t left_ns = remaining_ns(alarm);
    set(alarm, (uint32_t)call->args[0] * HS_NS_PER_SECOND, 0, false);
    return left_ns ? (long)HS_MAX(1, (left_ns + HS_NS_PER_SECOND / 2) / HS_NS_PER_SECOND) : 0;
}

static int write_interval_timer(const hs_call *call, uint64_t address) {
    struct itimerval current = {0};
    if ((uint32_t)call->args[0] > ITIMER_PROF)
        return -EINVAL;
    if ((int)call->args[0] == ITIMER_REAL) {
        const hs_alarm *alarm = interval_timer(call);
        current = (struct itimerval){hs_timeval_from_ns(alarm->interval_ns),
                                     hs_timeval_from_ns(remaining_ns(alarm))};
    }
    return address ? HS_GUEST_PUT(address, current) : 0;
}

long hs_sys_getitimer(hs_call *call) {
    return call->args[1] ? write_interval_timer(call, call->args[1]) : -EFAULT;
}

long hs_sys_setitimer(hs_call *call) {
    struct itimerval wanted = {0};
    uint64_t value_ns, interval_ns;
    if (call->args[1] && HS_GUEST_GET(call->args[1], wanted) < 0)
        return -EFAULT;
    if (hs_timeval_to_ns(&wanted.it_value, &value_ns) < 0 ||
        hs_timeval_to_ns(&wanted.it_interval, &interval_ns) < 0)
        return -EINVAL;
    int r = write_interval_timer(call, call->args[2]);
    if (r < 0)
        return r;
    if ((int)call->args[0] != ITIMER_REAL)
        return value_ns ? hs_unsupported("timers on CPU time, which profilers use") : 0;
    set(interval_timer(call), value_ns, interval_ns, false);
    return 0;
}

static bool can_be_sent(const hs_process *process, const struct sigevent *event) {
    if (event->sigev_notify == SIGEV_NONE)
        return true;
    const hs_thread *thread = hs_thread_find(event->_sigev_un._tid);
    return hs_signal_is_valid(event->sigev_signo) &&
           (event->sigev_notify == SIGEV_SIGNAL || event->sigev_notify == SIGEV_THREAD ||
            (event->sigev_notify == SIGEV_THREAD_ID && thread && thread->process == process));
}

long hs_sys_timer_create(hs_call *call) {
    hs_process *process = call->thread->process;
    clockid_t clock = (clockid_t)call->args[0];
    if (clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID)
        return hs_unsupported("timers on CPU time, which profilers use");
    int id = 0;
    while (find(process, id))
        id++;

    struct sigevent event = {
        .sigev_value.sival_int = id, .sigev_signo = SIGALRM, .sigev_notify = SIGEV_SIGNAL};
    if (call->args[1] && HS_GUEST_GET(call->args[1], event) < 0)
        return -EFAULT;
    int r = hs_clock_check_timed(clock);
    if (r < 0 || !can_be_sent(process, &event))
        return r ?: -EINVAL;
    if (HS_GUEST_PUT(call->args[2], id) < 0)
        return -EFAULT;
    hs_alarm *alarm = add(process, id);
    alarm->clock = clock;
    alarm->event = event;
    return 0;
}

static hs_alarm *named_timer(const hs_call *call) {
    return (int)call->args[0] < 0 ? NULL : find(call->thread->process, (int)call->args[0]);
}

static int write_timer(const hs_alarm *alarm, uint64_t address) {
    struct itimerspec current = {hs_timespec_from_ns(alarm->interval_ns),
                                 hs_timespec_from_ns(remaining_ns(alarm))};
    return HS_GUEST_PUT(address, current);
}

long hs_sys_timer_settime(hs_call *call) {
    hs_alarm *alarm = named_timer(call);
    uint64_t value_ns, interval_ns;
    int r = alarm ? hs_guest_read_time(call->args[2], &interval_ns) : -EINVAL;
    if (r == 0)
        r = hs_guest_read_time(call->args[2] + offsetof(struct itimerspec, it_value), &value_ns);
    if (r == 0 && call->args[3])
        r = write_timer(alarm, call->args[3]);
    if (r == 0)
        set(alarm, value_ns, interval_ns, call->args[1] & TIMER_ABSTIME);
    return r;
}

long hs_sys_timer_gettime(hs_call *call) {
    const hs_alarm *alarm = named_timer(call);
    return alarm ? write_timer(alarm, call->args[1]) : -EINVAL;
}

long hs_sys_timer_getoverrun(hs_call *call) {
    const hs_alarm *alarm = named_timer(call);
    return alarm ? alarm->overruns : -EINVAL;
}

long hs_sys_timer_delete(hs_call *call) {
    hs_alarm *alarm = named_timer(call);
    if (!alarm)
        return -EINVAL;
    drop(alarm);
    return 0;
}
