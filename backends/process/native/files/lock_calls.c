/* SPDX-License-Identifier: Apache-2.0 */
/* Reads a request for a lock, and waits until it can be met. */
#include "backends/process/native/files/lock_calls.h"

#include <sys/file.h>
#include <sys/syscall.h>

#include "backends/process/native/files/locks.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/wait.h"
#include "backends/process/native/memory/guest.h"

enum {
    DEADLOCK_CHAIN_MAX = 10 /* as in Linux */
};

/* A thread that waits in F_SETLKW keeps the id of the process that it waits for in call.progress. */
static int awaited_by(int pid) {
    const hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link)
        if (thread->process->pid == pid && hs_waits_in_call(thread) && thread->call.number == SYS_fcntl &&
            (int)thread->call.args[1] == F_SETLKW)
            return (int)thread->call.progress;
    return -1;
}

static bool would_deadlock(int waiter, int holder) {
    for (int step = 0; step < DEADLOCK_CHAIN_MAX && holder > 0; step++)
        if ((holder = awaited_by(holder)) == waiter)
            return true;
    return false;
}

static long acquire(hs_call *call, struct hs_locks *locks, const hs_lock *wanted, bool wait) {
    const hs_lock *conflict = hs_locks_find_conflict(locks, wanted);
    if (!conflict) {
        hs_locks_apply(locks, *wanted);
        return 0;
    }
    if (!wait)
        return -EAGAIN;
    if (wanted->pid > 0 && would_deadlock(wanted->pid, conflict->pid))
        return -EDEADLK;
    call->progress = (uint64_t)conflict->pid;
    hs_wait_on(call, &locks->queue);
    return hs_block(call, "to lock a file");
}

static int read_range(hs_file *file, const struct flock *request, hs_lock *wanted) {
    if (request->l_whence != SEEK_SET && request->l_whence != SEEK_CUR && request->l_whence != SEEK_END)
        return -EINVAL;
    int64_t base = (int64_t)(request->l_whence == SEEK_CUR   ? file->position
                             : request->l_whence == SEEK_END ? hs_file_node(file)->size
                                                             : 0);
    int64_t start;
    if (__builtin_add_overflow(base, request->l_start, &start))
        return -EOVERFLOW;
    if (start < 0 || (request->l_len < 0 && start + request->l_len < 0))
        return -EINVAL;
    wanted->first = request->l_len < 0 ? start + request->l_len : start;
    wanted->last = request->l_len < 0 ? start - 1 : INT64_MAX;
    if (request->l_len > 0 && __builtin_add_overflow(start, request->l_len - 1, &wanted->last))
        return -EOVERFLOW;
    return 0;
}

static void describe_conflict(const hs_lock *conflict, struct flock *answer) {
    answer->l_type = F_UNLCK;
    if (!conflict)
        return;
    answer->l_type = conflict->type;
    answer->l_whence = SEEK_SET;
    answer->l_start = conflict->first;
    answer->l_len = conflict->last == INT64_MAX ? 0 : conflict->last - conflict->first + 1;
    answer->l_pid = conflict->pid;
}

long hs_locks_control(hs_call *call, hs_file *file, int command, uint64_t address) {
    hs_process *process = call->thread->process;
    struct flock request;
    if (HS_GUEST_GET(address, request) < 0)
        return -EFAULT;
    bool by_file = command >= F_OFD_GETLK;
    hs_lock wanted = {.owner = by_file ? (void *)file : process,
                      .pid = by_file ? -1 : process->pid,
                      .type = request.l_type};
    int r = read_range(file, &request, &wanted);
    if (r < 0)
        return r;
    if ((wanted.type != F_RDLCK && wanted.type != F_WRLCK && wanted.type != F_UNLCK) ||
        (by_file && request.l_pid != 0))
        return -EINVAL;

    if (command == F_GETLK || command == F_OFD_GETLK) {
        if (wanted.type == F_UNLCK)
            return -EINVAL;
        describe_conflict(hs_locks_find_conflict(hs_locks_of(file), &wanted), &request);
        return HS_GUEST_PUT(address, request);
    }
    if ((wanted.type == F_RDLCK && !hs_file_reads(file)) || (wanted.type == F_WRLCK && !hs_file_writes(file)))
        return -EBADF;
    /* If another thread closed the descriptor during the wait, nothing would ever release the lock. */
    if (!by_file && hs_fd_get(process, (int)call->args[0]) != file)
        return -EBADF;
    return acquire(call, hs_locks_of(file), &wanted, command == F_SETLKW || command == F_OFD_SETLKW);
}

long hs_sys_flock(hs_call *call) {
    int operation = (int)call->args[1] & ~LOCK_NB;
    if (operation != LOCK_SH && operation != LOCK_EX && operation != LOCK_UN)
        return -EINVAL;
    hs_file *file = hs_fd_hold(call, (int)call->args[0]);
    if (!file)
        return -EBADF;

    /* As in Linux, a conversion gives up the old lock even if it cannot have the new one. */
    hs_lock wanted = {.owner = file, .pid = -1, .type = F_UNLCK, .is_flock = true, .last = INT64_MAX};
    hs_locks_apply(hs_locks_of(file), wanted);
    if (operation == LOCK_UN)
        return 0;
    wanted.type = operation == LOCK_SH ? F_RDLCK : F_WRLCK;
    return acquire(call, hs_locks_of(file), &wanted, !(call->args[1] & LOCK_NB));
}
