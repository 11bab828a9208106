/* SPDX-License-Identifier: Apache-2.0 */
/* The system calls that tell a guest who it is and what machine it is on. Every answer is made up. */
#include <asm/prctl.h>
#include <linux/membarrier.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/kernel/process.h"
#include "backends/process/native/memory/guest.h"
#include "backends/process/native/memory/layout.h"
#include "backends/process/native/memory/loader.h"
#include "backends/process/native/schedule/queue.h"
#include "protocol/base/text.h"

enum {
    RESIDENT_KIB = 16384,
    RANDOM_BYTES_MAX = 32 << 20
};

static hs_process *process_named(const hs_call *call, uint64_t pid) {
    hs_process *process = (int)pid == 0 ? call->thread->process : hs_process_find((int)pid);
    return process && process->machine == hs_here() ? process : NULL;
}

long hs_sys_getpid(hs_call *call) {
    return call->thread->process->pid;
}

long hs_sys_gettid(hs_call *call) {
    return call->thread->tid;
}

long hs_sys_getppid(hs_call *call) {
    return hs_process_parent_id(call->thread->process);
}

long hs_sys_getpgrp(hs_call *call) {
    return call->thread->process->group_id;
}

/* The processes that are not simulated each lead a group and a session. */
static long outsider_id(int pid) {
    return pid == HS_GUEST_INIT_PID || pid == HS_GUEST_STARTER_PID ? pid : -ESRCH;
}

long hs_sys_getpgid(hs_call *call) {
    const hs_process *process = process_named(call, call->args[0]);
    return process ? process->group_id : outsider_id((int)call->args[0]);
}

static bool session_has_group(const hs_process *member, int group_id) {
    const hs_process *each;
    TAILQ_FOREACH(each, &hs_the_world->processes, link)
        if (each->machine == member->machine && each->session_id == member->session_id &&
            each->group_id == group_id)
            return true;
    return false;
}

long hs_sys_setpgid(hs_call *call) {
    hs_process *process = process_named(call, call->args[0]), *caller = call->thread->process;
    if ((int)call->args[1] < 0)
        return -EINVAL;
    if (!process || (process != caller && process->parent != caller))
        return -ESRCH;
    if (process->session_id != caller->session_id)
        return -EPERM;
    if (process != caller && process->has_called_exec)
        return -EACCES;
    int group_id = (int)call->args[1] ?: process->pid;
    if (process->session_id == process->pid ||
        (group_id != process->pid && !session_has_group(caller, group_id)))
        return -EPERM;
    process->group_id = group_id;
    return 0;
}

long hs_sys_getsid(hs_call *call) {
    const hs_process *process = process_named(call, call->args[0]);
    return process ? process->session_id : outsider_id((int)call->args[0]);
}

long hs_sys_setsid(hs_call *call) {
    hs_process *process = call->thread->process;
    if (session_has_group(process, process->pid))
        return -EPERM;
    return process->session_id = process->group_id = process->pid;
}

static long write_three_ids(const hs_call *call, uint32_t id) {
    for (int i = 0; i < 3; i++)
        if (HS_GUEST_PUT(call->args[i], id) < 0)
            return -EFAULT;
    return 0;
}

long hs_sys_getresuid(hs_call *call) {
    return write_three_ids(call, HS_GUEST_UID);
}

long hs_sys_getresgid(hs_call *call) {
    return write_three_ids(call, HS_GUEST_GID);
}

/* An unprivileged user can only become itself; -1 means no change. */
static long keep_ids(const hs_call *call, int count, int id) {
    for (int i = 0; i < count; i++)
        if ((int)call->args[i] != id && (int)call->args[i] != -1)
            return -EPERM;
    return 0;
}

long hs_sys_setuid(hs_call *call) {
    return (int)call->args[0] == -1 ? -EINVAL : keep_ids(call, 1, HS_GUEST_UID);
}

long hs_sys_setgid(hs_call *call) {
    return (int)call->args[0] == -1 ? -EINVAL : keep_ids(call, 1, HS_GUEST_GID);
}

long hs_sys_setreuid(hs_call *call) {
    return keep_ids(call, 2, HS_GUEST_UID);
}

long hs_sys_setregid(hs_call *call) {
    return keep_ids(call, 2, HS_GUEST_GID);
}

long hs_sys_setresuid(hs_call *call) {
    return keep_ids(call, 3, HS_GUEST_UID);
}

long hs_sys_setresgid(hs_call *call) {
    return keep_ids(call, 3, HS_GUEST_GID);
}

long hs_sys_uname(hs_call *call) {
    struct utsname names = {"Linux", "", "6.1.0", "#1 SMP", "x86_64", "(none)"};
    hs_text_copy(names.nodename, sizeof names.nodename, hs_here()->name);
    return HS_GUEST_PUT(call->args[0], names);
}

long hs_sys_sysinfo(hs_call *call) {
    struct sysinfo info;
    memset(&info, 0, sizeof info); /* its padding too */
    info.uptime = (long)(hs_now_ns() / HS_NS_PER_SECOND);
    info.totalram = HS_GUEST_MEMORY_BYTES;
    info.freeram = HS_GUEST_MEMORY_BYTES / 2;
    info.procs = (unsigned short)hs_the_world->task_count;
    info.mem_unit = 1;
    return HS_GUEST_PUT(call->args[0], info);
}

long hs_sys_getrusage(hs_call *call) {
    int who = (int)call->args[0];
    if (who != RUSAGE_SELF && who != RUSAGE_THREAD && who != RUSAGE_CHILDREN)
        return -EINVAL;
    uint64_t ticks = who == RUSAGE_SELF     ? call->thread->process->ticks
                     : who == RUSAGE_THREAD ? call->thread->ticks
                                            : call->thread->process->children_ticks;
    struct rusage usage = {.ru_utime = hs_timeval_from_ns(ticks * HS_TICK_NS), .ru_maxrss = RESIDENT_KIB};
    return HS_GUEST_PUT(call->args[1], usage);
}

static long exchange_limit(hs_process *process, uint64_t resource, uint64_t new_address,
                           uint64_t old_address) {
    if (!process)
        return -ESRCH;
    if ((uint32_t)resource >= RLIM_NLIMITS)
        return -EINVAL;
    struct rlimit *limit = &process->limits[(uint32_t)resource], old = *limit, wanted = old;
    if (new_address && HS_GUEST_GET(new_address, wanted) < 0)
        return -EFAULT;
    if (wanted.rlim_cur > wanted.rlim_max)
        return -EINVAL;
    if (wanted.rlim_max > old.rlim_max)
        return -EPERM;
    *limit = wanted;
    if ((uint32_t)resource == RLIMIT_STACK && process->space == hs_own_space)
        hs_stack_grow(old.rlim_cur, wanted.rlim_cur);
    return old_address ? HS_GUEST_PUT(old_address, old) : 0;
}

long hs_sys_getrlimit(hs_call *call) {
    return exchange_limit(call->thread->process, call->args[0], 0, call->args[1]);
}

long hs_sys_setrlimit(hs_call *call) {
    return exchange_limit(call->thread->process, call->args[0], call->args[1], 0);
}

long hs_sys_prlimit64(hs_call *call) {
    return exchange_limit(process_named(call, call->args[0]), call->args[1], call->args[2], call->args[3]);
}

long hs_sys_sched_yield(hs_call *call) {
    hs_schedule_yield();
    return 0;
}

/* One thread runs at a time, so every barrier already holds. */
long hs_sys_membarrier(hs_call *call) {
    return (int)call->args[0] != MEMBARRIER_CMD_QUERY
               ? 0
               : MEMBARRIER_CMD_GLOBAL | MEMBARRIER_CMD_PRIVATE_EXPEDITED |
                     MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED;
}

long hs_sys_getrandom(hs_call *call) {
    if ((uint32_t)call->args[2] & ~(uint32_t)(GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE))
        return -EINVAL;
    size_t size = hs_guest_reach(call->args[0], HS_MIN(call->args[1], RANDOM_BYTES_MAX), PROT_WRITE);
    hs_machine_random((void *)call->args[0], size);
    return size == 0 && call->args[1] > 0 ? -EFAULT : (long)size;
}

static long set_name(hs_thread *thread, uint64_t address) {
    char name[sizeof thread->name] = {0};
    if (hs_guest_read_text(address, name, sizeof name - 1) == -EFAULT)
        return -EFAULT;
    memcpy(thread->name, name, sizeof name);
    return 0;
}

long hs_sys_prctl(hs_call *call) {
    hs_thread *thread = call->thread;
    switch ((int)call->args[0]) {
    case PR_SET_NAME:
        return set_name(thread, call->args[1]);
    case PR_GET_NAME:
        return HS_GUEST_PUT(call->args[1], thread->name);
    case PR_SET_PDEATHSIG:
        if (call->args[1] >= NSIG)
            return -EINVAL;
        thread->process->parent_death_signal = (int)call->args[1];
        return 0;
    case PR_GET_PDEATHSIG:
        return HS_GUEST_PUT(call->args[1], thread->process->parent_death_signal);
    case PR_GET_DUMPABLE:
        return !thread->process->is_undumpable;
    case PR_SET_DUMPABLE:
        if (call->args[1] > 1)
            return -EINVAL;
        thread->process->is_undumpable = call->args[1] == 0;
        return 0;
    case PR_GET_NO_NEW_PRIVS:
        return thread->process->has_no_new_privileges;
    case PR_SET_NO_NEW_PRIVS:
        thread->process->has_no_new_privileges |= call->args[1] == 1;
        return call->args[1] == 1 ? 0 : -EINVAL;
    case PR_SET_TIMERSLACK:
    case PR_SET_THP_DISABLE:
    case PR_SET_PTRACER:
        return 0;
    case PR_SET_CHILD_SUBREAPER:
        thread->process->is_subreaper = call->args[1] != 0;
        return 0;
    case PR_GET_CHILD_SUBREAPER:
        return HS_GUEST_PUT(call->args[1], thread->process->is_subreaper);
    default:
        return -EINVAL;
    }
}

long hs_sys_arch_prctl(hs_call *call) {
    hs_registers *registers = &call->thread->registers;
    switch ((int)call->args[0]) {
    case ARCH_SET_FS:
        if (call->args[1] >= HS_GUEST_END)
            return -EPERM;
        registers->fs_base = call->args[1];
        return 0;
    case ARCH_GET_FS:
        return HS_GUEST_PUT(call->args[1], registers->fs_base);
    case ARCH_SET_GS:
        return hs_unsupported("the GS segment");
    default:
        return -EINVAL;
    }
}
