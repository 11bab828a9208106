/* SPDX-License-Identifier: Apache-2.0 */
/* signalfd: the signals pending for whichever thread reads it. */
#include <sys/signalfd.h>

#include "backends/process/native/files/file.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/signal.h"
#include "backends/process/native/memory/guest.h"

typedef struct tap {
    hs_file file;
    uint64_t set;
} tap;

static struct signalfd_siginfo describe(const siginfo_t *info) {
    struct signalfd_siginfo out = {.ssi_signo = (uint32_t)info->si_signo, .ssi_code = info->si_code};
    if (info->si_code == SI_TIMER) {
        out.ssi_tid = (uint32_t)info->si_timerid;
        out.ssi_overrun = (uint32_t)info->si_overrun;
    } else {
        out.ssi_pid = (uint32_t)info->si_pid;
        out.ssi_uid = info->si_uid;
    }
    if (info->si_signo == SIGCHLD && info->si_code > 0) {
        out.ssi_status = info->si_status;
    } else {
        out.ssi_int = info->si_int;
        out.ssi_ptr = (uint64_t)info->si_ptr;
    }
    return out;
}

static long tap_read(hs_call *call, hs_file *file, hs_cursor *to) {
    struct signalfd_siginfo record;
    if (to->left < sizeof record)
        return -EINVAL;
    long done = 0;
    for (siginfo_t info;
         to->left >= sizeof record && hs_signal_take(call->thread, ((tap *)file)->set, &info);) {
        record = describe(&info);
        if (hs_cursor_put(to, &record, sizeof record) != sizeof record)
            return done > 0 ? done : -EFAULT;
        done += sizeof record;
    }
    return done > 0 ? done : hs_file_wait(call, file, "to read a signalfd");
}

static unsigned tap_poll(hs_file *file, hs_thread *thread) {
    return (thread->signals.numbers | thread->process->signals.numbers) & ((tap *)file)->set ? POLLIN : 0;
}

static long create_or_change(hs_call *call, int flags) {
    static const hs_file_ops ops = {.name = "signalfd", .mode = 0600, .read = tap_read, .poll = tap_poll};
    int fd = (int)call->args[0];
    uint64_t set;
    if (call->args[2] != sizeof set || flags & ~(SFD_CLOEXEC | SFD_NONBLOCK))
        return -EINVAL;
    if (HS_GUEST_GET(call->args[1], set) < 0)
        return -EFAULT;
    tap *self = fd == -1 ? hs_file_new(sizeof *self, &ops, O_RDWR | (flags & SFD_NONBLOCK))
                         : (tap *)hs_fd_get(call->thread->process, fd);
    if (!self || self->file.ops != &ops)
        return self ? -EINVAL : -EBADF;
    self->set = set & ~(hs_signal_bit(SIGKILL) | hs_signal_bit(SIGSTOP));
    self->file.queue = &hs_the_world->signal_queue;
    hs_waitq_wake(self->file.queue, POLLIN);
    return fd == -1 ? hs_fd_install(call->thread->process, &self->file, flags & SFD_CLOEXEC) : fd;
}

long hs_sys_signalfd(hs_call *call) {
    return create_or_change(call, 0);
}

long hs_sys_signalfd4(hs_call *call) {
    return create_or_change(call, (int)call->args[3]);
}
