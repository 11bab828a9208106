/* SPDX-License-Identifier: Apache-2.0 */
/* Decides when gdb hears of a stop.
 *
 * 1. A breakpoint is hit after its instruction's tick and point, when nothing can preempt the thread first.
 *    gdb takes a breakpoint out to step over it, and so other threads seldom run while it is out.
 * 2. A step ends as soon as its instruction has run, however many other threads had to run first.
 * 3. While gdb believes that one thread runs alone, another's stop would crash it. It is then told that its
 *    own thread has stopped, with a note of what really happened. */
#include "backends/process/native/debug/debug.h"

#include <inttypes.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "backends/process/native/debug/inspect.h"
#include "backends/process/native/debug/packet.h"
#include "backends/process/native/debug/session.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/host.h"
#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/kernel/output.h"
#include "backends/process/native/kernel/signal_state.h"
#include "backends/process/native/schedule/runner.h"
#include "backends/process/native/schedule/schedule.h"
#include "backends/process/native/story/names.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

enum {
    POLL_INTERVAL = 64, /* in turns and pauses */
    CONSOLE_BYTES_MAX = 4096,
};

typedef struct debugger {
    hs_gdb gdb;
    uint64_t stop_at;
    bool is_over; /* gdb has gone, or its process has */
    bool is_interrupted;
    bool step_has_begun;   /* the stepping thread has passed its instruction's point */
    uint64_t stepped_over; /* where gdb's lone thread started, which for the others is a breakpoint still */
    int last_tid;          /* whose turn came last */
    int last_wanted_tid;   /* the same among those that gdb could be given */
    bool last_was_exec;
    uint64_t polls;
    size_t output_seen[2];
} debugger;

static debugger *self;

void hs_debug_begin(uint64_t stop_at) {
    hs_the_pauses = hs_arena_alloc(HS_LASTING, sizeof *hs_the_pauses);
    self = hs_arena_alloc(HS_LASTING, sizeof *self);
    self->stop_at = stop_at;
}

static bool is_followed(const hs_process *process) {
    return !self->is_over && process->pid == self->gdb.pid;
}

/* preferred if gdb knows it, and else the oldest that it does. */
static hs_thread *known_thread(int preferred_tid) {
    hs_thread *thread = hs_gdb_thread(&self->gdb, preferred_tid);
    if (!thread)
        TAILQ_FOREACH(thread, &hs_the_world->threads, link)
            if (is_followed(thread->process))
                break;
    return thread;
}

static void print(const char *text, size_t size) {
    HS_AUTO_FREE char *clean = hs_text_clean(text, size, HS_TEXT_BLOCK);
    HS_AUTO_FREE char *hex = hs_packet_hex(clean, strlen(clean));
    hs_packet_send("O%s", hex);
}

static void print_note(const char *subject, const char *deed) {
    HS_AUTO_FREE char *note = hs_format("hairspring: %s %s\n", subject, deed);
    print(note, strlen(note));
}

static void pass_output(bool show) {
    for (size_t i = 0; i < HS_COUNT(self->output_seen); i++) {
        __auto_type stream = &hs_the_world->output->streams[i];
        for (size_t at = self->output_seen[i]; show && at < stream->count; at += CONSOLE_BYTES_MAX)
            print(stream->items + at, HS_MIN(stream->count - at, CONSOLE_BYTES_MAX));
        self->output_seen[i] = stream->count;
    }
}

static void forget_pauses(void) {
    hs_the_pauses->everywhere = false;
    hs_the_pauses->addresses.count = self->gdb.watchpoints.count = 0;
    self->stepped_over = 0;
}

static void let_go(hs_gdb_wish wish) {
    self->is_over = true;
    forget_pauses();
    if (wish == HS_GDB_LEAVE)
        hs_end_unrated(HS_UNRATED_UNSUPPORTED, "the debugger ended the trial");
}

static void serve(const hs_thread *thread, int signal) {
    hs_gdb *gdb = &self->gdb;
    gdb->stopped_tid = gdb->selected_tid = thread->tid;
    gdb->signal = signal;
    if (self->stepped_over)
        hs_pauses_remove(self->stepped_over);

    hs_gdb_wish wish = hs_gdb_serve(gdb);
    const hs_thread *alone = gdb->alone_tid == gdb->stepping_tid ? hs_gdb_thread(gdb, gdb->alone_tid) : NULL;
    self->stepped_over = alone ? alone->registers.rip : 0;
    if (self->stepped_over)
        hs_pauses_add(self->stepped_over);
    const hs_thread *stepper = hs_gdb_thread(gdb, gdb->stepping_tid);
    self->step_has_begun = stepper && (stepper->next == HS_NEXT_CALL_POINT || stepper->next == HS_NEXT_CALL);
    self->is_interrupted = false;
    if (wish != HS_GDB_RESUME)
        let_go(wish);
}

/* The first stop. The byte tells the coordinator that gdb may come. */
static void attach(const hs_thread *thread, int signal) {
    self->gdb.pid = thread->process->pid;
    pass_output(false);
    hs_packet_acknowledge();
    hs_the_options.deadline_ms = UINT64_MAX;
    serve(thread, signal);
}

/* reason is the protocol's, and deed says the same in words. */
static void stop(const hs_thread *thread, int signal, const char *reason, const char *deed) {
    pass_output(true);
    const hs_thread *alone = hs_gdb_thread(&self->gdb, self->gdb.alone_tid);
    if (alone && alone != thread) {
        HS_AUTO_FREE char *name = hs_story_name(thread);
        HS_AUTO_FREE char *subject = hs_format("meanwhile %s (Thread %d)", name, thread->tid);
        print_note(subject, deed);
        thread = alone;
        signal = HS_GDB_NO_SIGNAL;
        reason = "";
    }
    hs_packet_send("T%02xthread:%x;%s", signal, thread->tid, reason);
    serve(thread, signal);
}

static void listen_to_gdb(void) {
    if (++self->polls % POLL_INTERVAL != 0)
        return;
    pass_output(true);
    hs_line_news news = hs_packet_poll();
    self->is_interrupted |= news == HS_LINE_INTERRUPT;
    if (news == HS_LINE_CLOSED)
        let_go(HS_GDB_LEAVE);
}

static bool stop_if_changed(const hs_thread *thread) {
    HS_VECTOR_FOREACH(watchpoint, &self->gdb.watchpoints) {
        uint64_t digest = hs_inspect_digest(watchpoint->address, watchpoint->size);
        if (digest == watchpoint->digest)
            continue;
        watchpoint->digest = digest;
        HS_AUTO_FREE char *reason = hs_format("watch:%" PRIx64 ";", watchpoint->address);
        stop(thread, HS_GDB_SIGTRAP, reason, "has changed a watched value");
        return true;
    }
    return false;
}

/* Between two instructions, in the followed process's host. thread ran last. */
static void stop_if_due(const hs_thread *thread) {
    if (stop_if_changed(thread))
        return;
    const hs_thread *stepper = hs_gdb_thread(&self->gdb, self->gdb.stepping_tid);
    if (stepper && self->step_has_begun && stepper->next == HS_NEXT_CODE) {
        stop(stepper, HS_GDB_SIGTRAP, "", "has made a step");
    } else if (self->is_interrupted) {
        stop(thread, HS_GDB_SIGINT, "", "was running");
    } else if (self->gdb.alone_tid && !hs_gdb_thread(&self->gdb, self->gdb.alone_tid)) {
        hs_packet_send("N");
        serve(thread, HS_GDB_NO_SIGNAL);
    }
}

static void choose_pauses(const hs_thread *thread) {
    hs_the_pauses->everywhere = is_followed(thread->process) &&
                                (thread->tid == self->gdb.stepping_tid || self->gdb.watchpoints.count > 0);
}

hs_stop hs_debug_pause(hs_thread *thread, const hs_stop *pause) {
    hs_registers *registers = &thread->registers;
    if (pause->kind == HS_STOP_READY) {
        bool is_stepping = thread->tid == self->gdb.stepping_tid;
        if (is_followed(thread->process) && !is_stepping && hs_pauses_hold(registers->rip))
            stop(thread, HS_GDB_SIGTRAP, "swbreak:;", "has reached a breakpoint");
        self->step_has_begun |= thread->tid == self->gdb.stepping_tid;
        return hs_cpu_resume(registers, pause);
    }
    thread->next = HS_NEXT_CODE; /* it may have set out from a point */
    if (is_followed(thread->process))
        listen_to_gdb();
    if (is_followed(thread->process))
        stop_if_due(thread);
    choose_pauses(thread);
    return hs_cpu_run(registers, hs_schedule_counters(thread), hs_cpu_ticks_left(), false);
}

/* gdb expects the breakpoints of the old program to have gone with it. */
static void stop_after_exec(const hs_thread *thread) {
    const char *program = thread->process->program;
    HS_AUTO_FREE char *hex = hs_packet_hex(program, strlen(program)), *reason = hs_format("exec:%s;", hex);
    forget_pauses();
    stop(thread, HS_GDB_SIGTRAP, reason, "has started another program");
}

/* True if it passed the baton. */
static bool follow(void) {
    const hs_thread *thread = known_thread(self->last_tid);
    if (thread->process->space != hs_own_space) {
        if (self->is_interrupted)
            hs_host_pass(thread->process->space);
        return self->is_interrupted;
    }
    if (self->last_was_exec && thread->registers.general[HS_RSP] == hs_own_space->stack_pointer_at_start)
        stop_after_exec(thread);
    else
        stop_if_due(thread);
    return false;
}

static const char *wanted_machine(void) {
    return hs_get_text(hs_the_options.cluster, "debugged", NULL);
}

static bool is_wanted(const hs_thread *thread) {
    return thread->next != HS_NEXT_LAUNCH && !thread->process->machine->is_stopping &&
           (!wanted_machine() || hs_text_is(thread->process->machine->name, wanted_machine()));
}

/* A violation line is the failure, however long the program goes on. */
static void attach_if_due(void) {
    const hs_thread *chooser = hs_thread_find(self->last_tid) ?: hs_the_world->current;
    if (!is_wanted(chooser))
        return;
    self->last_wanted_tid = chooser->tid;
    bool is_due = self->stop_at == UINT64_MAX ? hs_the_world->output->has_violation
                                              : hs_the_world->schedule->choices.count >= self->stop_at;
    if (is_due && chooser->process->space == hs_own_space)
        attach(chooser, HS_GDB_SIGTRAP);
}

bool hs_debug_turn(void) {
    if (!self->gdb.pid)
        attach_if_due();
    else if (!self->is_over && follow())
        return true;
    if (self->gdb.pid && !self->is_over)
        listen_to_gdb();
    if (self->gdb.pid) /* a person takes time; and each host has its own copy of the options */
        hs_the_options.deadline_ms = UINT64_MAX;

    const hs_thread *thread = hs_the_world->current;
    self->last_tid = thread->tid;
    self->last_was_exec = is_followed(thread->process) && thread->next == HS_NEXT_CALL &&
                          (thread->call.number == SYS_execve || thread->call.number == SYS_execveat);
    choose_pauses(thread);
    return hs_the_world->ending != NULL;
}

static int gdb_signal(int number) {
    static const int numbers[] = {
        [SIGHUP] = 1,   [SIGINT] = 2,   [SIGQUIT] = 3,  [SIGILL] = 4,   [SIGTRAP] = 5, [SIGABRT] = 6,
        [SIGFPE] = 8,   [SIGKILL] = 9,  [SIGBUS] = 10,  [SIGSEGV] = 11, [SIGSYS] = 12, [SIGPIPE] = 13,
        [SIGALRM] = 14, [SIGTERM] = 15, [SIGUSR1] = 30, [SIGUSR2] = 31,
    };
    const int unknown = 143;
    return ((size_t)number < HS_COUNT(numbers) ? numbers[number] : 0) ?: unknown;
}

/* One last look at a process, before gdb is told that it has ended. gdb does not stop for every signal. */
static void stop_for_good(const hs_thread *thread, int wait_status, const char *subject, const char *deed) {
    int signal = hs_signal_is_crash(wait_status) ? gdb_signal(WTERMSIG(wait_status)) : HS_GDB_NO_SIGNAL;
    if (self->gdb.pid) {
        pass_output(true);
        print_note(subject, deed);
        stop(thread, signal, "", "has brought that about");
    } else {
        attach(thread, signal);
    }
    if (self->is_over)
        return;
    if (WIFSIGNALED(wait_status))
        hs_packet_send("X%02x", gdb_signal(WTERMSIG(wait_status)));
    else
        hs_packet_send("W%02x", WEXITSTATUS(wait_status));
    let_go(HS_GDB_DETACH);
}

static void stop_before_exit(const hs_thread *thread, int wait_status) {
    HS_AUTO_FREE char *deed = WIFSIGNALED(wait_status)
                                  ? hs_format("dies of %s", hs_signal_name(WTERMSIG(wait_status)))
                                  : hs_format("exits with status %d", WEXITSTATUS(wait_status));
    stop_for_good(thread, wait_status, "the process", deed);
}

/* A wrapper's child that crashes is the failure, and would be gone by the end. */
void hs_debug_exit(const hs_process *process, int wait_status) {
    bool is_failure = !self->gdb.pid && self->stop_at == UINT64_MAX && hs_signal_is_crash(wait_status) &&
                      is_wanted(hs_the_world->current);
    if (is_followed(process) || is_failure)
        stop_before_exit(hs_the_world->current, wait_status);
}

static void stop_at_ending(void *data) {
    const hs_thread *thread = data;
    const hs_ending *ending = hs_the_world->ending;
    if (ending->kind == HS_ENDING_EXIT && thread->process == ending->process)
        stop_before_exit(thread, ending->wait_status);
    else
        stop_for_good(thread, SIGKILL, "the trial",
                      ending->kind == HS_ENDING_DEADLOCK ? "ends in a deadlock" : "ends here");
}

/* NULL if the machine that is wanted is down. */
static hs_thread *thread_at_ending(void) {
    int tid = hs_the_world->ending->thread ? hs_the_world->ending->thread->tid : 0;
    if (self->gdb.pid)
        return known_thread(tid);
    hs_thread *thread = hs_thread_find(tid);
    if (!thread || !is_wanted(thread))
        thread = hs_thread_find(self->last_wanted_tid);
    if (!thread)
        TAILQ_FOREACH(thread, &hs_the_world->threads, link)
            if (is_wanted(thread))
                break;
    return thread;
}

void hs_debug_end(void) {
    hs_thread *thread = self->is_over ? NULL : thread_at_ending();
    if (thread) {
        hs_host_visit(thread->process->space, stop_at_ending, thread);
    } else if (!self->is_over && wanted_machine()) {
        hs_the_world->ending = NULL;
        hs_end_unrated(HS_UNRATED_UNSUPPORTED,
                       "%s has no process at the failure; choose an earlier step with --stop-at",
                       wanted_machine());
    }
}
