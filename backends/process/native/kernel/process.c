/* SPDX-License-Identifier: Apache-2.0 */
/* Making and ending processes and threads. */
#include "backends/process/native/kernel/process.h"

#include <poll.h>
#include <sys/wait.h>

#include "backends/process/native/cluster/power.h"
#include "backends/process/native/debug/debug.h"
#include "backends/process/native/files/table.h"
#include "backends/process/native/kernel/alarm.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/futex.h"
#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/kernel/signal.h"
#include "backends/process/native/kernel/wait.h"
#include "backends/process/native/schedule/schedule.h"
#include "backends/process/native/story/names.h"
#include "backends/process/native/story/story.h"

enum {
    USUAL_FILES_MAX = 1024
};

static void set_default_limits(hs_process *process) {
    for (int i = 0; i < RLIM_NLIMITS; i++)
        process->limits[i] = (struct rlimit){RLIM_INFINITY, RLIM_INFINITY};
    process->limits[RLIMIT_STACK].rlim_cur = 8 * HS_MIB;
    process->limits[RLIMIT_CORE].rlim_cur = 0;
    process->limits[RLIMIT_NOFILE] = (struct rlimit){USUAL_FILES_MAX, HS_GUEST_FILES_MAX};
}

static void inherit(hs_process *child, const hs_process *parent) {
    child->group_id = parent->group_id;
    child->session_id = parent->session_id;
    child->has_no_new_privileges = parent->has_no_new_privileges;
    child->is_undumpable = parent->is_undumpable;
    child->program = hs_arena_strdup(HS_WORLD, parent->program);
    child->arguments_size = parent->arguments_size;
    child->environment_size = parent->environment_size;
    size_t size = parent->arguments_size + parent->environment_size;
    child->arguments = memcpy(hs_arena_alloc(HS_WORLD, size), parent->arguments, size);
    memcpy(child->limits, parent->limits, sizeof child->limits);
    memcpy(child->actions, parent->actions, sizeof child->actions);
    hs_files_fork(parent, child);
}

hs_space *hs_space_new(uint64_t id) {
    hs_space *space = HS_WORLD_NEW(hs_space);
    space->id = id;
    return space;
}

hs_process *hs_process_new(hs_process *parent, hs_space *space) {
    hs_process *process = HS_WORLD_NEW(hs_process);
    process->pid = process->group_id = hs_the_world->next_id;
    process->session_id = HS_GUEST_STARTER_PID;
    process->parent = parent;
    process->machine = hs_here();
    process->machine->process_count++;
    process->space = space;
    space->users++;
    TAILQ_INSERT_TAIL(&hs_the_world->processes, process, link);
    if (parent)
        inherit(process, parent);
    else
        set_default_limits(process);
    return process;
}

hs_thread *hs_thread_new(hs_process *process, hs_thread *creator) {
    hs_thread *thread = HS_WORLD_NEW(hs_thread);
    thread->process = process;
    thread->tid = hs_the_world->next_id++;
    thread->call.thread = thread;
    process->thread_count++;
    hs_the_world->task_count++;
    TAILQ_INSERT_TAIL(&hs_the_world->threads, thread, link);
    hs_schedule_add(thread, creator);
    return thread;
}

void hs_thread_free(hs_thread *thread) {
    hs_registers_put_away();
    hs_schedule_free(thread);
    hs_arena_free(thread->signals.infos.items);
    hs_arena_free(thread);
}

static void end_thread(hs_thread *thread) {
    hs_story_keep_name(thread);
    hs_call_end(&thread->call);
    hs_schedule_remove(thread);
    thread->state = HS_THREAD_EXITED;
    TAILQ_REMOVE(&hs_the_world->threads, thread, link);
    thread->process->thread_count--;
    hs_the_world->task_count--;
    hs_futex_thread_exits(thread);
    if (thread != hs_the_world->current)
        hs_thread_free(thread);
}

static void keep_only(hs_process *process, const hs_thread *survivor) {
    for (hs_thread *thread = TAILQ_FIRST(&hs_the_world->threads), *next; thread; thread = next) {
        next = TAILQ_NEXT(thread, link);
        if (thread->process == process && thread != survivor)
            end_thread(thread);
    }
}

/* The first process must not look like an orphan, which some programs take as their cue to exit. */
int hs_process_parent_id(const hs_process *process) {
    if (process == process->machine->process)
        return HS_GUEST_STARTER_PID;
    return process->parent ? process->parent->pid : HS_GUEST_INIT_PID;
}

void hs_process_release_parent(hs_process *process) {
    process->holds_parent = false;
    if (process->parent)
        hs_waitq_wake(&process->parent->child_queue, 0);
}

void hs_process_reap(hs_process *process) {
    TAILQ_REMOVE(&hs_the_world->processes, process, link);
    hs_the_world->task_count--;
    hs_arena_free(process->signals.infos.items);
    hs_arena_free(process->program);
    hs_arena_free(process->arguments);
    hs_arena_free(process);
}

siginfo_t hs_process_exit_info(const hs_process *process) {
    int status = process->wait_status;
    siginfo_t info = {.si_signo = SIGCHLD, .si_code = WIFEXITED(status) ? CLD_EXITED : CLD_KILLED};
    info.si_pid = process->pid;
    info.si_uid = HS_GUEST_UID;
    info.si_status = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    return info;
}

static void tell_parent(hs_process *process) {
    hs_process *parent = process->parent;
    hs_process_release_parent(process);
    siginfo_t info = hs_process_exit_info(process);
    info.si_signo = process->exit_signal;
    const hs_signal_action *action = parent ? &parent->actions[SIGCHLD - 1] : NULL;
    bool is_unwanted = parent && action->handler == (uint64_t)SIG_IGN && process->exit_signal == SIGCHLD;
    if (parent && process->exit_signal && !is_unwanted)
        hs_signal_process(parent, &info);
    if (!parent || is_unwanted || (process->exit_signal == SIGCHLD && action->flags & SA_NOCLDWAIT))
        hs_process_reap(process);
}

static void send_death_signal(hs_process *child) {
    if (child->parent_death_signal && !child->exited)
        hs_signal_process(child, &(siginfo_t){.si_signo = child->parent_death_signal});
}

/* For PR_SET_PDEATHSIG, the parent is a thread. Its children pass to the oldest that is left. */
static void pass_children_on(const hs_thread *exited) {
    const hs_thread *heir = TAILQ_FIRST(&hs_the_world->threads);
    while (heir->process != exited->process)
        heir = TAILQ_NEXT(heir, link);
    hs_process *child;
    TAILQ_FOREACH(child, &hs_the_world->processes, link) {
        if (child->parent == exited->process && child->parent_tid == exited->tid) {
            child->parent_tid = heir->tid;
            send_death_signal(child);
        }
    }
}

void hs_thread_take_over(hs_thread *thread) {
    hs_process *process = thread->process, *child;
    keep_only(process, thread);
    hs_futex_thread_exits(thread);
    TAILQ_FOREACH(child, &hs_the_world->processes, link) {
        if (child->parent != process)
            continue;
        if (child->parent_tid != thread->tid)
            send_death_signal(child);
        child->parent_tid = process->pid;
    }
    thread->tid = process->pid;
}

static void orphan_children(const hs_process *parent) {
    hs_process *heir = parent->parent;
    while (heir && !heir->is_subreaper)
        heir = heir->parent;
    for (hs_process *child = TAILQ_FIRST(&hs_the_world->processes), *next; child; child = next) {
        next = TAILQ_NEXT(child, link);
        if (child->parent != parent)
            continue;
        child->parent = heir;
        child->parent_tid = heir ? heir->pid : 0;
        child->exit_signal = SIGCHLD;
        if (child->exited)
            tell_parent(child);
        else
            send_death_signal(child);
    }
}

/* A process that ends the trial is left as it was for the report. */
void hs_process_exit(hs_process *process, int wait_status) {
    hs_machine *machine = process->machine;
    if (!hs_machine_bears_exit(process, wait_status)) {
        hs_end_trial(HS_ENDING_EXIT, wait_status);
        hs_the_world->ending->process = process;
        return;
    }
    hs_story_exit(process, wait_status);
    if (hs_is_debugged())
        hs_debug_exit(process, wait_status);
    keep_only(process, NULL);
    process->exited = true;
    process->wait_status = wait_status;
    hs_the_world->task_count++;
    hs_alarms_drop(process, false);
    hs_files_exit(process);
    HS_TAKE(process->space)->users--;
    hs_waitq_wake(&hs_the_world->exit_queue, POLLIN | POLLRDNORM);
    orphan_children(process);
    tell_parent(process);
    hs_machine_note_exit(machine);
}

long hs_sys_exit_group(hs_call *call) {
    hs_process_exit(call->thread->process, W_EXITCODE((int)(uint8_t)call->args[0], 0));
    return HS_NO_RETURN;
}

long hs_sys_exit(hs_call *call) {
    if (call->thread->process->thread_count == 1)
        return hs_sys_exit_group(call);
    end_thread(call->thread);
    hs_signal_pass_on(call->thread);
    pass_children_on(call->thread);
    return HS_NO_RETURN;
}
