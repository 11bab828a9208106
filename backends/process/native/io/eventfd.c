/* SPDX-License-Identifier: Apache-2.0 */
/* eventfd: a counter behind a descriptor. */
#include <sys/eventfd.h>

#include "backends/process/native/files/file.h"
#include "backends/process/native/kernel/calls.h"

typedef struct counter {
    hs_file file;
    hs_waitq queue;
    uint64_t value;
    bool is_semaphore;
} counter;

static long counter_read(hs_call *call, hs_file *file, hs_cursor *to) {
    counter *self = (counter *)file;
    uint64_t taken = self->is_semaphore ? 1 : self->value;
    if (to->left < sizeof taken)
        return -EINVAL;
    if (self->value == 0)
        return hs_file_wait(call, file, "to read an eventfd");
    self->value -= taken;
    hs_waitq_wake(&self->queue, POLLOUT);
    return hs_cursor_put(to, &taken, sizeof taken) == sizeof taken ? (long)sizeof taken : -EFAULT;
}

static long counter_write(hs_call *call, hs_file *file, hs_cursor *from) {
    counter *self = (counter *)file;
    uint64_t added;
    if (from->left < sizeof added)
        return -EINVAL;
    if (hs_cursor_take(from, &added, sizeof added) != sizeof added)
        return -EFAULT;
    if (added == UINT64_MAX)
        return -EINVAL;
    if (added >= UINT64_MAX - self->value)
        return hs_file_wait(call, file, "for room in an eventfd");
    self->value += added;
    hs_waitq_wake(&self->queue, POLLIN);
    return sizeof added;
}

static unsigned counter_poll(hs_file *file, hs_thread *thread) {
    uint64_t value = ((counter *)file)->value;
    return (value > 0 ? POLLIN : 0) | (value < UINT64_MAX - 1 ? POLLOUT : 0);
}

static void counter_close(hs_file *file) {
    hs_waitq_wake(file->queue, POLLHUP);
}

static long create(hs_call *call, int flags) {
    static const hs_file_ops ops = {
        .name = "eventfd",
        .mode = 0600,
        .read = counter_read,
        .write = counter_write,
        .poll = counter_poll,
        .close = counter_close,
    };
    if (flags & ~(EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE))
        return -EINVAL;
    counter *self = hs_file_new(sizeof *self, &ops, O_RDWR | (flags & EFD_NONBLOCK));
    self->file.queue = &self->queue;
    self->value = (unsigned)call->args[0];
    self->is_semaphore = flags & EFD_SEMAPHORE;
    return hs_fd_install(call->thread->process, &self->file, flags & EFD_CLOEXEC);
}

long hs_sys_eventfd(hs_call *call) {
    return create(call, 0);
}

long hs_sys_eventfd2(hs_call *call) {
    return create(call, (int)call->args[1]);
}
