/* SPDX-License-Identifier: Apache-2.0 */
/* The system calls on descriptors themselves: close, dup, fcntl and ioctl. */
#include <linux/close_range.h>
#include <sys/ioctl.h>

#include "backends/process/native/files/lock_calls.h"
#include "backends/process/native/files/table.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/signal.h"
#include "backends/process/native/memory/guest.h"

enum {
    SETTABLE_FLAGS = O_APPEND | O_NONBLOCK | O_DIRECT | O_NOATIME | O_ASYNC
};

static hs_descriptor *descriptor_of(const hs_call *call, int fd) {
    return &call->thread->process->files->descriptors.items[fd];
}

long hs_sys_close(hs_call *call) {
    return hs_fd_close(call->thread->process, (int)call->args[0]);
}

long hs_sys_close_range(hs_call *call) {
    hs_process *process = call->thread->process;
    unsigned first = call->args[0], last = call->args[1], flags = call->args[2];
    if (first > last || flags & ~(CLOSE_RANGE_CLOEXEC | CLOSE_RANGE_UNSHARE))
        return -EINVAL;
    if (flags & CLOSE_RANGE_UNSHARE && process->thread_count > 1)
        return hs_unsupported("a thread with descriptors of its own");
    for (unsigned fd = first; fd <= last && fd < (unsigned)hs_fd_end(process); fd++) {
        if (flags & CLOSE_RANGE_CLOEXEC)
            descriptor_of(call, (int)fd)->close_on_exec = true;
        else
            (void)hs_fd_close(process, (int)fd);
    }
    return 0;
}

static long duplicate_from(hs_process *process, hs_file *file, int least, bool close_on_exec) {
    int fd = hs_fd_find_free(process, least);
    if (fd >= 0)
        hs_fd_set(process, fd, hs_file_ref(file), close_on_exec);
    return fd;
}

static long duplicate_to(hs_process *process, int old, int new, bool close_on_exec) {
    hs_file *file = hs_fd_get_any(process, old);
    if (file && old == new)
        return new;
    if (!file || new < 0 || new >= hs_fd_limit(process))
        return -EBADF;
    hs_fd_set(process, new, hs_file_ref(file), close_on_exec);
    return new;
}

long hs_sys_dup(hs_call *call) {
    hs_file *file = hs_fd_get_any(call->thread->process, (int)call->args[0]);
    return file ? duplicate_from(call->thread->process, file, 0, false) : -EBADF;
}

long hs_sys_dup2(hs_call *call) {
    return duplicate_to(call->thread->process, (int)call->args[0], (int)call->args[1], false);
}

long hs_sys_dup3(hs_call *call) {
    int old = (int)call->args[0], new = (int)call->args[1], flags = (int)call->args[2];
    if (old == new || flags & ~O_CLOEXEC)
        return -EINVAL;
    return duplicate_to(call->thread->process, old, new, flags != 0);
}

static long set_flags(const hs_call *call, hs_file *file, int flags) {
    if (flags & O_ASYNC && file->ops->poll && !file->ops->signals)
        return hs_unsupported("signal-driven I/O (O_ASYNC)");
    if (flags & O_DIRECT && S_ISFIFO(file->ops->mode))
        return hs_unsupported("pipes in packet mode");
    if (flags & ~file->flags & O_ASYNC)
        file->owner.fd = (int)call->args[0];
    file->flags &= ~SETTABLE_FLAGS;
    file->flags |= flags & SETTABLE_FLAGS & (file->ops->signals ? ~0 : ~O_ASYNC);
    return 0;
}

static bool is_owner(const hs_process *process, int id) {
    return id > 0 ? process->pid == id : process->group_id == -(long)id;
}

static long set_owner(const hs_call *call, hs_file *file, int id) {
    bool exists = id == 0;
    const hs_process *process;
    TAILQ_FOREACH(process, &hs_the_world->processes, link)
        exists |= process->machine == call->thread->process->machine && is_owner(process, id);
    if (exists)
        file->owner.id = id;
    return exists ? 0 : -ESRCH;
}

static long get_owner(const hs_file *file, uint64_t address) {
    int id = file->owner.id;
    struct f_owner_ex owner = {id < 0 ? F_OWNER_PGRP : F_OWNER_PID, id < 0 ? -id : id};
    return HS_GUEST_PUT(address, owner);
}

void hs_file_signal(const hs_file *file, bool has_input) {
    if (!(file->flags & O_ASYNC))
        return;
    siginfo_t info = {.si_signo = SIGIO, .si_code = SI_KERNEL};
    if (file->owner.signal) {
        info = (siginfo_t){.si_signo = file->owner.signal, .si_code = has_input ? POLL_IN : POLL_OUT};
        info.si_band = has_input ? POLLIN | POLLRDNORM : POLLOUT | POLLWRNORM | POLLWRBAND;
        info.si_fd = file->owner.fd;
    }
    hs_process *process;
    TAILQ_FOREACH(process, &hs_the_world->processes, link)
        if (!process->exited && is_owner(process, file->owner.id))
            hs_signal_process(process, &info);
}

/* The commands that a file opened with O_PATH refuses. */
static long control_file(hs_call *call, hs_file *file, int command, uint64_t argument) {
    switch (command) {
    case F_SETFL:
        return set_flags(call, file, (int)argument);
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_GETLK:
    case F_OFD_SETLK:
    case F_OFD_SETLKW:
        return hs_locks_control(call, file, command, argument);
    case F_SETOWN:
        if (file->ops->signals)
            return set_owner(call, file, (int)argument);
        return hs_unsupported("signals about files (fcntl command %d)", command);
    case F_SETSIG:
        if ((unsigned)argument >= NSIG)
            return -EINVAL;
        file->owner.signal = (int)argument;
        return 0;
    case F_SETOWN_EX:
    case F_SETLEASE:
    case F_NOTIFY:
        return hs_unsupported("signals about files (fcntl command %d)", command);
    case F_GETOWN:
        return file->owner.id;
    case F_GETOWN_EX: /* which is how the C library asks */
        return get_owner(file, argument);
    case F_GETSIG:
        return file->owner.signal;
    case F_GETLEASE:
        return F_UNLCK;
    case F_GETPIPE_SZ:
    case F_SETPIPE_SZ:
        return file->ops->fcntl && !file->ops->seekable ? file->ops->fcntl(file, command, argument) : -EBADF;
    default:
        return file->ops->fcntl ? file->ops->fcntl(file, command, argument) : -EINVAL;
    }
}

long hs_sys_fcntl(hs_call *call) {
    hs_process *process = call->thread->process;
    int fd = (int)call->args[0], command = (int)call->args[1], argument = (int)call->args[2];
    hs_file *held = hs_fd_hold(call, fd);
    hs_file *file = held ? held : hs_fd_get_any(process, fd);
    if (!file)
        return -EBADF;

    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        if (argument < 0 || argument >= hs_fd_limit(process))
            return -EINVAL;
        return duplicate_from(process, file, argument, command == F_DUPFD_CLOEXEC);
    case F_GETFD:
        return descriptor_of(call, fd)->close_on_exec ? FD_CLOEXEC : 0;
    case F_SETFD:
        descriptor_of(call, fd)->close_on_exec = argument & FD_CLOEXEC;
        return 0;
    case F_GETFL:
        return file->flags;
    default:
        return held ? control_file(call, file, command, call->args[2]) : -EBADF;
    }
}

static long switch_flag(const hs_call *call, hs_file *file, int flag, uint64_t address) {
    int wanted;
    if (HS_GUEST_GET(address, wanted) < 0)
        return -EFAULT;
    return set_flags(call, file, wanted ? file->flags | flag : file->flags & ~flag);
}

long hs_sys_ioctl(hs_call *call) {
    int fd = (int)call->args[0];
    unsigned request = call->args[1];
    hs_file *file = hs_fd_hold(call, fd);
    if (!file)
        return -EBADF;

    switch (request) {
    case FIOCLEX:
    case FIONCLEX:
        descriptor_of(call, fd)->close_on_exec = request == FIOCLEX;
        return 0;
    case FIONBIO:
        return switch_flag(call, file, O_NONBLOCK, call->args[2]);
    case FIOASYNC:
        return switch_flag(call, file, O_ASYNC, call->args[2]);
    default:
        return file->ops->ioctl ? file->ops->ioctl(call, file, request, call->args[2]) : -ENOTTY;
    }
}
