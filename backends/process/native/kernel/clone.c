/* SPDX-License-Identifier: Apache-2.0 */
/* clone, fork and vfork; and waiting for a child. */
#include <limits.h>
#include <sched.h>
#include <sys/wait.h>

#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/host.h"
#include "backends/process/native/kernel/pidfd.h"
#include "backends/process/native/kernel/process.h"
#include "backends/process/native/kernel/signal_state.h"
#include "backends/process/native/kernel/wait.h"
#include "backends/process/native/memory/guest.h"
#include "backends/process/native/memory/regions.h"

enum {
    THREAD_FLAGS = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD,
    OPTIONAL_FLAGS = CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_SETTID |
                     CLONE_CHILD_CLEARTID | CLONE_DETACHED | CLONE_UNTRACED | CSIGNAL,
    NAMESPACE_FLAGS = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER |
                      CLONE_NEWPID | CLONE_NEWNET,
    WAIT_FLAGS = WNOHANG | WSTOPPED | WCONTINUED | __WNOTHREAD | __WALL,
};

typedef struct request {
    uint32_t flags;
    uint64_t stack;
    uint64_t parent_tid_address;
    uint64_t child_tid_address;
    uint64_t thread_pointer;
} request;

static hs_thread *start_thread(hs_process *process, hs_thread *creator, const request *asked) {
    hs_thread *thread = hs_thread_new(process, creator);
    memcpy(thread->name, creator->name, sizeof thread->name);
    thread->priority = creator->priority;
    thread->priority.policy &= ~SCHED_RESET_ON_FORK;
    thread->signal_mask = creator->signal_mask;
    if (asked->flags & CLONE_THREAD)
        thread->others_signals = creator->others_signals;
    else
        thread->signal_stack = creator->signal_stack;
    if (asked->flags & CLONE_CHILD_CLEARTID)
        thread->clear_tid_address = asked->child_tid_address;

    hs_registers_copy(&thread->registers, &creator->registers);
    hs_registers_return_from_call(&thread->registers, 0);
    if (asked->stack)
        thread->registers.general[HS_RSP] = asked->stack;
    if (asked->flags & CLONE_SETTLS)
        thread->registers.fs_base = asked->thread_pointer;
    return thread;
}

static void write_tid(const request *asked, uint32_t flag, int tid) {
    uint64_t address = flag == CLONE_CHILD_SETTID ? asked->child_tid_address : asked->parent_tid_address;
    if (asked->flags & flag)
        (void)HS_GUEST_PUT(address, tid);
}

static hs_space *copy_space(int id) {
    hs_space *copy = hs_space_new(0);
    *copy = *hs_own_space;
    copy->id = (uint64_t)id;
    copy->users = 0;
    memset(&copy->regions, 0, sizeof copy->regions);
    size_t count = hs_own_space->regions.count;
    memcpy(HS_VECTOR_INSERT(HS_WORLD, &copy->regions, 0, count), hs_own_space->regions.items,
           count * sizeof(hs_region));
    return copy;
}

/* No signal but SIGKILL ends this wait. */
static long wait_for_exec(hs_call *call) {
    const hs_process *child = hs_process_find((int)call->progress);
    if (!child || !child->holds_parent)
        return (long)call->progress;
    hs_wait_on(call, &call->thread->process->child_queue);
    call->thread->waits_for = "for its child to call exec";
    return HS_BLOCKED;
}

static long spawn(hs_call *call, const request *asked) {
    uint32_t sharing = asked->flags & ~(uint32_t)OPTIONAL_FLAGS;
    if (call->attempt > 0)
        return wait_for_exec(call);
    if (sharing & NAMESPACE_FLAGS)
        return -EPERM;
    if (sharing != THREAD_FLAGS && sharing != 0 && sharing != (CLONE_VM | CLONE_VFORK))
        return hs_unsupported("clone with the flags %#x", asked->flags);
    if ((asked->flags & CLONE_SETTLS) && asked->thread_pointer >= HS_GUEST_END)
        return -EPERM;
    if (hs_the_world->task_count >= hs_the_options.tasks_max)
        return hs_refuse_task();

    int tid = hs_the_world->next_id;
    hs_space *space = sharing & CLONE_VM ? hs_own_space : copy_space(tid);
    int r = space == hs_own_space ? 0 : hs_host_fork(space);
    if (r < 0)
        return hs_refuse_task();
    if (r > 0)
        hs_space_drop_unforked();
    if (r > 0 || space == hs_own_space)
        write_tid(asked, CLONE_CHILD_SETTID, tid);
    if (r > 0)
        return HS_IN_NEW_HOST;

    hs_process *process = call->thread->process;
    if (!(sharing & CLONE_THREAD)) {
        process = hs_process_new(process, space);
        int exit_signal = (int)(asked->flags & CSIGNAL);
        process->exit_signal = hs_signal_is_valid(exit_signal) ? exit_signal : 0;
        process->parent_tid = call->thread->tid;
        process->holds_parent = sharing & CLONE_VFORK;
    }
    start_thread(process, call->thread, asked);
    write_tid(asked, CLONE_PARENT_SETTID, tid);
    call->progress = (uint64_t)tid;
    return sharing & CLONE_VFORK ? wait_for_exec(call) : tid;
}

long hs_sys_clone(hs_call *call) {
    return spawn(call, &(request){(uint32_t)call->args[0], call->args[1], call->args[2], call->args[3],
                                  call->args[4]});
}

long hs_sys_fork(hs_call *call) {
    return spawn(call, &(request){.flags = SIGCHLD});
}

long hs_sys_vfork(hs_call *call) {
    return spawn(call, &(request){.flags = CLONE_VM | CLONE_VFORK | SIGCHLD});
}

/* A child that ends with another signal than SIGCHLD, or with none, must be asked for. */
static bool is_of_kind(const hs_process *child, int options) {
    return options & __WALL || (child->exit_signal != SIGCHLD) == !!(options & __WCLONE);
}

/* Gives 1 and a zombie, or 0 under WNOHANG if none has exited yet, or what the call must return. */
static long find_zombie(hs_call *call, idtype_t type, int id, int options, hs_process **ret) {
    hs_process *parent = call->thread->process, *child;
    if (options & __WNOTHREAD && parent->thread_count > 1)
        return hs_unsupported("waiting for one thread's children (__WNOTHREAD)");
    bool has_child = false;
    TAILQ_FOREACH(child, &hs_the_world->processes, link) {
        if (child->parent != parent || !is_of_kind(child, options) || (type == P_PID && child->pid != id) ||
            (type == P_PGID && child->group_id != (id ?: parent->group_id)))
            continue;
        has_child |= !child->exited; /* a zombie will never stop or continue */
        if (child->exited && (options & WEXITED)) {
            *ret = child;
            return 1;
        }
    }
    if (!has_child)
        return -ECHILD;
    if (options & WNOHANG)
        return 0;
    hs_wait_on(call, &parent->child_queue);
    return hs_block(call, "for a child process to exit");
}

static long find_zombie_by_pidfd(hs_call *call, int fd, int options, hs_process **ret) {
    const hs_file *file = hs_fd_hold(call, fd);
    int pid = hs_pidfd_pid(file);
    if (pid < 0)
        return pid;
    long r = find_zombie(call, P_PID, pid, file->flags & O_NONBLOCK ? options | WNOHANG : options, ret);
    return r == 0 && !(options & WNOHANG) ? -EAGAIN : r;
}

static uint64_t ticks_of(const hs_process *child) {
    return child->ticks + child->children_ticks;
}

static void collect(hs_process *child) {
    child->parent->children_ticks += ticks_of(child);
    hs_process_reap(child);
}

static int write_usage(uint64_t address, const hs_process *child) {
    struct rusage usage = {.ru_utime = hs_timeval_from_ns(ticks_of(child) * HS_TICK_NS)};
    return address ? HS_GUEST_PUT(address, usage) : 0;
}

long hs_sys_wait4(hs_call *call) {
    int pid = (int)call->args[0];
    if ((uint32_t)call->args[2] & ~(WAIT_FLAGS | __WCLONE))
        return -EINVAL;
    if (pid == INT_MIN)
        return -ESRCH;
    hs_process *child = NULL;
    idtype_t type = pid == -1 ? P_ALL : pid > 0 ? P_PID : P_PGID;
    long r = find_zombie(call, type, pid < 0 ? -pid : pid, (int)call->args[2] | WEXITED, &child);
    if (!child)
        return r;
    r = child->pid;
    if ((call->args[1] && HS_GUEST_PUT(call->args[1], child->wait_status) < 0) ||
        write_usage(call->args[3], child) < 0)
        r = -EFAULT;
    collect(child);
    return r;
}

long hs_sys_waitid(hs_call *call) {
    idtype_t type = (idtype_t)call->args[0];
    int id = (int)call->args[1], options = (int)call->args[3];
    hs_process *child = NULL;
    if (type > P_PIDFD || (type == P_PID && id <= 0) || (type != P_ALL && id < 0) ||
        !(options & (WEXITED | WSTOPPED | WCONTINUED)) ||
        (uint32_t)options & ~(WAIT_FLAGS | __WCLONE | WEXITED | WNOWAIT))
        return -EINVAL;
    long r = type == P_PIDFD ? find_zombie_by_pidfd(call, id, options, &child)
                             : find_zombie(call, type, id, options, &child);
    if (r < 0)
        return r;
    siginfo_t info = child ? hs_process_exit_info(child) : (siginfo_t){0};
    r = call->args[2] ? HS_GUEST_PUT(call->args[2], info) : 0;
    if (child && r == 0)
        r = write_usage(call->args[4], child);
    if (child && !(options & WNOWAIT))
        collect(child);
    return r;
}
