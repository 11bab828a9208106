/* SPDX-License-Identifier: Apache-2.0 */
/* The system calls that send, block and wait for signals. */
#include "backends/process/native/kernel/signal_calls.h"

#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/kernel/signal.h"
#include "backends/process/native/kernel/wait.h"
#include "backends/process/native/memory/guest.h"

static int read_set(uint64_t address, uint64_t size, uint64_t *ret) {
    return size == sizeof *ret ? HS_GUEST_GET(address, *ret) : -EINVAL;
}

long hs_sys_rt_sigaction(hs_call *call) {
    int number = (int)call->args[0];
    hs_process *process = call->thread->process;
    if (!hs_signal_is_valid(number) || call->args[3] != sizeof(uint64_t) ||
        (call->args[1] && (number == SIGKILL || number == SIGSTOP)))
        return -EINVAL;

    hs_signal_action old = process->actions[number - 1];
    if (call->args[1] && HS_GUEST_GET(call->args[1], process->actions[number - 1]) < 0)
        return -EFAULT;
    if (call->args[1] && hs_signal_is_ignored(process, number))
        hs_signal_discard(process, number);
    return call->args[2] ? HS_GUEST_PUT(call->args[2], old) : 0;
}

long hs_sys_rt_sigprocmask(hs_call *call) {
    uint64_t old = call->thread->signal_mask, set;
    int how = (int)call->args[0];
    if (call->args[3] != sizeof old)
        return -EINVAL;
    if (call->args[1]) {
        if (HS_GUEST_GET(call->args[1], set) < 0)
            return -EFAULT;
        if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
            return -EINVAL;
        hs_signal_set_mask(call->thread, how == SIG_BLOCK     ? old | set
                                         : how == SIG_UNBLOCK ? old & ~set
                                                              : set);
    }
    return call->args[2] ? HS_GUEST_PUT(call->args[2], old) : 0;
}

long hs_sys_rt_sigpending(hs_call *call) {
    const hs_thread *thread = call->thread;
    uint64_t pending = (thread->signals.numbers | thread->process->signals.numbers) & thread->signal_mask;
    return call->args[1] > sizeof pending ? -EINVAL : hs_guest_write(call->args[0], &pending, call->args[1]);
}

int hs_signal_mask_call(hs_call *call, uint64_t address, uint64_t size) {
    hs_thread *thread = call->thread;
    uint64_t mask;
    if (!address || thread->mask_is_temporary)
        return 0;
    int r = read_set(address, size, &mask);
    if (r < 0)
        return r;
    thread->mask_before_call = thread->signal_mask;
    thread->mask_is_temporary = true;
    hs_signal_set_mask(thread, mask);
    return 0;
}

long hs_sys_pause(hs_call *call) {
    long r = hs_block(call, "for a signal");
    return r == HS_INTERRUPTED ? -EINTR : r;
}

long hs_sys_rt_sigsuspend(hs_call *call) {
    int r = call->args[0] ? hs_signal_mask_call(call, call->args[0], call->args[1]) : -EFAULT;
    return r < 0 ? r : hs_sys_pause(call);
}

long hs_sys_rt_sigtimedwait(hs_call *call) {
    uint64_t set, timeout_ns;
    long r = read_set(call->args[0], call->args[3], &set);
    if (r == 0 && call->attempt == 0 && call->args[2] &&
        (r = hs_guest_read_time(call->args[2], &timeout_ns)) == 0)
        call->deadline_ns = hs_deadline_after(timeout_ns);
    if (r < 0)
        return r;

    siginfo_t info;
    bool has_one =
        hs_signal_take(call->thread, set & ~(hs_signal_bit(SIGKILL) | hs_signal_bit(SIGSTOP)), &info);
    hs_signal_pass_on(call->thread);
    if (has_one)
        return call->args[1] && HS_GUEST_PUT(call->args[1], info) < 0 ? -EFAULT : info.si_signo;
    call->progress = set;
    hs_wait_on(call, &hs_the_world->signal_queue);
    r = hs_sys_pause(call);
    return r == -ETIMEDOUT ? -EAGAIN : r;
}

static siginfo_t info_from(const hs_call *call, uint64_t number, int code) {
    siginfo_t info = {.si_signo = (int)number, .si_code = code};
    info.si_pid = call->thread->process->pid;
    info.si_uid = HS_GUEST_UID;
    return info;
}

static bool is_addressed(const hs_process *process, int pid, const hs_process *sender) {
    if (process->machine != sender->machine)
        return false;
    if (pid == -1)
        return process != sender;
    return pid > 0 ? process->pid == pid : process->group_id == (pid == 0 ? sender->group_id : -(long)pid);
}

static long send_to_processes(const hs_call *call, int pid, const siginfo_t *info) {
    if (info->si_signo != 0 && !hs_signal_is_valid(info->si_signo))
        return -EINVAL;
    /* These exist, as a program that watches its parent must find, but they are not simulated. */
    if (pid == HS_GUEST_INIT_PID || pid == HS_GUEST_STARTER_PID)
        return pid == HS_GUEST_STARTER_PID && info->si_signo == 0 ? 0 : -EPERM;
    const hs_thread *named = pid > 0 ? hs_thread_find(pid) : NULL;
    pid = named ? named->process->pid : pid;
    long r = -ESRCH;
    hs_process *process;
    TAILQ_FOREACH(process, &hs_the_world->processes, link) {
        if (!is_addressed(process, pid, call->thread->process))
            continue;
        r = 0;
        if (info->si_signo != 0 && !process->exited)
            hs_signal_process(process, info);
    }
    return r;
}

/* A pid of 0 matches any. */
static long send_to_thread(int pid, int tid, const siginfo_t *info) {
    if (tid <= 0 || (info->si_signo != 0 && !hs_signal_is_valid(info->si_signo)))
        return -EINVAL;
    hs_thread *thread = hs_thread_find(tid);
    if (!thread || thread->process->machine != hs_here() || (pid != 0 && thread->process->pid != pid))
        return -ESRCH;
    if (info->si_signo != 0)
        hs_signal_thread(thread, info);
    return 0;
}

long hs_sys_kill(hs_call *call) {
    siginfo_t info = info_from(call, call->args[1], SI_USER);
    return send_to_processes(call, (int)call->args[0], &info);
}

long hs_sys_tkill(hs_call *call) {
    siginfo_t info = info_from(call, call->args[1], SI_TKILL);
    return send_to_thread(0, (int)call->args[0], &info);
}

long hs_sys_tgkill(hs_call *call) {
    siginfo_t info = info_from(call, call->args[2], SI_TKILL);
    return (int)call->args[0] <= 0 ? -EINVAL : send_to_thread((int)call->args[0], (int)call->args[1], &info);
}

/* A thread may pass itself off as the kernel, or as kill, only to itself. */
static int read_info(const hs_call *call, const uint64_t args[3], siginfo_t *ret) {
    if (HS_GUEST_GET(args[2], *ret) < 0)
        return -EFAULT;
    ret->si_signo = (int)args[1];
    return (ret->si_code >= 0 || ret->si_code == SI_TKILL) && (int)args[0] != call->thread->tid ? -EPERM : 0;
}

long hs_sys_rt_sigqueueinfo(hs_call *call) {
    siginfo_t info;
    int r = read_info(call, call->args, &info);
    if (r < 0)
        return r;
    return (int)call->args[0] <= 0 ? -ESRCH : send_to_processes(call, (int)call->args[0], &info);
}

long hs_sys_rt_tgsigqueueinfo(hs_call *call) {
    siginfo_t info;
    int r = read_info(call, call->args + 1, &info);
    if (r < 0)
        return r;
    return (int)call->args[0] <= 0 ? -EINVAL : send_to_thread((int)call->args[0], (int)call->args[1], &info);
}
