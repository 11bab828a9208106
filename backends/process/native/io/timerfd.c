/* SPDX-License-Identifier: Apache-2.0 */
/* timerfd. A repeating timer rings once and is wound again when it is read, so that one that nobody
 * reads cannot keep a deadlocked program looking alive. */
#include <sys/timerfd.h>

#include "backends/process/native/files/file.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/machine.h"

#include "backends/process/native/kernel/timer.h"
#include "backends/process/native/memory/guest.h"

typedef struct ticker {
    hs_file file;
    hs_waitq queue;
    hs_timer timer;
    clockid_t clock;
    uint64_t interval_ns;
    bool has_rung;
    hs_waiter on_jump; /* for TFD_TIMER_CANCEL_ON_SET */
    bool is_cancelled;
} ticker;

static void ring(hs_timer *timer) {
    ticker *self = HS_CONTAINER(timer, ticker, timer);
    self->has_rung = true;
    hs_waitq_wake(&self->queue, POLLIN);
}

static void notice_jump(hs_waiter *waiter, unsigned events) {
    ticker *self = HS_CONTAINER(waiter, ticker, on_jump);
    self->is_cancelled = true;
    hs_waitq_wake(&self->queue, POLLIN);
}

/* Until the next expiry; 0 if there is none. */
static uint64_t remaining_ns(const ticker *self) {
    if (self->timer.running)
        return self->timer.deadline_ns - hs_now_ns();
    if (!self->has_rung || self->interval_ns == 0)
        return 0;
    return self->interval_ns - (hs_now_ns() - self->timer.deadline_ns) % self->interval_ns;
}

static long ticker_read(hs_call *call, hs_file *file, hs_cursor *to) {
    ticker *self = (ticker *)file;
    uint64_t expiries = 1;
    if (to->left < sizeof expiries)
        return -EINVAL;
    if (self->is_cancelled) {
        self->is_cancelled = self->has_rung = false;
        return -ECANCELED;
    }
    if (!self->has_rung)
        return hs_file_wait(call, file, "to read a timerfd");
    if (self->interval_ns > 0) {
        expiries += (hs_now_ns() - self->timer.deadline_ns) / self->interval_ns;
        hs_timer_start(&self->timer, hs_deadline_after(remaining_ns(self)));
    }
    self->has_rung = false;
    return hs_cursor_put(to, &expiries, sizeof expiries);
}

static unsigned ticker_poll(hs_file *file, hs_thread *thread) {
    return ((ticker *)file)->has_rung || ((ticker *)file)->is_cancelled ? POLLIN : 0;
}

static void ticker_close(hs_file *file) {
    hs_timer_stop(&((ticker *)file)->timer);
    hs_waitq_remove(&((ticker *)file)->on_jump);
    hs_waitq_wake(file->queue, POLLHUP);
}

static const hs_file_ops ticker_ops = {
    .name = "timerfd", .mode = 0600, .read = ticker_read, .poll = ticker_poll, .close = ticker_close};

long hs_sys_timerfd_create(hs_call *call) {
    clockid_t clock = (clockid_t)call->args[0];
    int flags = (int)call->args[1];
    if (flags & ~(TFD_CLOEXEC | TFD_NONBLOCK))
        return -EINVAL;
    if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME)
        return clock == CLOCK_REALTIME_ALARM || clock == CLOCK_BOOTTIME_ALARM ? -EPERM : -EINVAL;
    ticker *self = hs_file_new(sizeof *self, &ticker_ops, O_RDWR | (flags & TFD_NONBLOCK));
    self->file.queue = &self->queue;
    self->timer.fire = ring;
    self->on_jump.notify = notice_jump;
    self->clock = clock;
    return hs_fd_install(call->thread->process, &self->file, flags & TFD_CLOEXEC);
}

static int find(const hs_call *call, ticker **ret, struct itimerspec *ret_setting) {
    *ret = (ticker *)hs_fd_get(call->thread->process, (int)call->args[0]);
    if (!*ret || (*ret)->file.ops != &ticker_ops)
        return *ret ? -EINVAL : -EBADF;
    ret_setting->it_interval = hs_timespec_from_ns((*ret)->interval_ns);
    ret_setting->it_value = hs_timespec_from_ns(remaining_ns(*ret));
    return 0;
}

long hs_sys_timerfd_gettime(hs_call *call) {
    ticker *self;
    struct itimerspec setting;
    int r = find(call, &self, &setting);
    return r < 0 ? r : HS_GUEST_PUT(call->args[1], setting);
}

long hs_sys_timerfd_settime(hs_call *call) {
    int flags = (int)call->args[1];
    struct itimerspec wanted, old;
    uint64_t value_ns, interval_ns;
    ticker *self;
    int r = HS_GUEST_GET(call->args[2], wanted);
    if (r == 0 && flags & ~(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET))
        r = -EINVAL;
    if (r < 0 || (r = hs_timespec_to_ns(&wanted.it_value, &value_ns)) < 0 ||
        (r = hs_timespec_to_ns(&wanted.it_interval, &interval_ns)) < 0 || (r = find(call, &self, &old)) < 0)
        return r;

    uint64_t deadline_ns =
        flags & TFD_TIMER_ABSTIME ? hs_deadline_at(self->clock, value_ns) : hs_deadline_after(value_ns);
    self->interval_ns = interval_ns;
    self->timer.follows_realtime = (flags & TFD_TIMER_ABSTIME) && hs_clock_is_realtime(self->clock);
    self->has_rung = self->is_cancelled = false;
    hs_waitq_remove(&self->on_jump);
    if (self->timer.follows_realtime && flags & TFD_TIMER_CANCEL_ON_SET)
        hs_waitq_add(&hs_here()->clock.jump_queue, &self->on_jump);
    hs_timer_start(&self->timer, value_ns == 0 ? HS_NEVER : deadline_ns);
    hs_clock_advance(0);
    return call->args[3] ? HS_GUEST_PUT(call->args[3], old) : 0;
}
