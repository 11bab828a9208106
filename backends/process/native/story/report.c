/* SPDX-License-Identifier: Apache-2.0 */
/* Gathers the steps, the threads and the stack of the failure. */
#include "backends/process/native/story/report.h"

#include <sys/wait.h>

#include "backends/process/native/guest/inbox.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/host.h"
#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/kernel/output.h"
#include "backends/process/native/kernel/signal_state.h"
#include "backends/process/native/schedule/runner.h"
#include "backends/process/native/story/interludes.h"
#include "backends/process/native/story/names.h"
#include "backends/process/native/story/places.h"
#include "backends/process/native/story/state.h"
#include "protocol/base/alloc.h"

enum {
    THREADS_MAX = 200
};

static void describe_as_errand(void *thread) {
    HS_AUTO_VALUE json_object *described = hs_story_describe(thread);
    if (hs_thread_is_at_call(thread))
        hs_story_add_call(described, thread);
    hs_the_story()->answer = hs_story_keep(described);
}

json_object *hs_story_thread(hs_thread *thread) {
    hs_host_visit(thread->process->space->host ? thread->process->space : hs_own_space, describe_as_errand,
                  thread);
    json_object *described = hs_allocated(json_tokener_parse(hs_the_story()->answer));
    HS_AUTO_FREE char *name = hs_story_name(thread);
    hs_set_text(described, "name", name);
    if (thread->state == HS_THREAD_BLOCKED)
        hs_set_format(described, "state", "waits %s", thread->waits_for);
    else
        hs_set_text(described, "state", thread == hs_the_world->ending->thread ? "was running" : "could run");
    return described;
}

/* Its stack is the runtime's way out, the same in every program. */
static bool has_left_main(const hs_thread *thread, json_object *described) {
    const hs_ending *ending = hs_the_world->ending;
    return ending->kind == HS_ENDING_EXIT && WIFEXITED(ending->wait_status) && thread == ending->thread &&
           !hs_story_is_in_users_code(described);
}

static void report_threads(json_object *detail) {
    json_object *threads = hs_set(detail, "threads", hs_new_array());
    hs_thread *thread;
    TAILQ_FOREACH(thread, &hs_the_world->threads, link) {
        if (hs_value_length(threads) == THREADS_MAX)
            break;
        if (thread->process->machine != hs_here())
            continue;
        HS_AUTO_VALUE json_object *described = hs_story_thread(thread);
        if (!has_left_main(thread, described))
            hs_push(threads, HS_TAKE(described));
    }
}

/* A wrapper may pass its child's signal on with kill or raise. A fault is its own. */
static bool died_of_a_fault(const hs_ending *ending) {
    return ending->kind == HS_ENDING_EXIT && ending->thread->state != HS_THREAD_EXITED && ending->process &&
           ending->process->has_faulted && !hs_the_world->output->has_violation;
}

/* NULL unless some thread can be blamed. A return from main leaves nothing to see. */
static json_object *stack_at_failure(void) {
    const hs_ending *ending = hs_the_world->ending;
    if (ending->kind == HS_ENDING_EVENT && hs_inbox()->ledger.first_failure) {
        json_object *stack = hs_story_thread(ending->thread);
        hs_set_text(stack, "state", "fails the assertion");
        return stack;
    }
    if (hs_the_story()->stack && !died_of_a_fault(ending))
        return json_tokener_parse(hs_the_story()->stack);
    if (ending->kind != HS_ENDING_EXIT || ending->wait_status == 0 ||
        ending->thread->state == HS_THREAD_EXITED)
        return NULL;
    HS_AUTO_VALUE json_object *stack = hs_story_thread(ending->thread);
    if (WIFSIGNALED(ending->wait_status))
        hs_set_format(stack, "state", "dies of %s", hs_signal_name(WTERMSIG(ending->wait_status)));
    else
        hs_set_format(stack, "state", "exits with status %d", WEXITSTATUS(ending->wait_status));
    return WIFSIGNALED(ending->wait_status) || hs_story_is_in_users_code(stack) ? HS_TAKE(stack) : NULL;
}

static void report_notes(json_object *notes) {
    if (hs_the_story()->bare_module) {
        HS_AUTO_FREE char *note =
            hs_format("%s has no debug information: build it with -g to see files and lines",
                      hs_the_story()->bare_module);
        hs_push(notes, hs_new_text(note));
    }
    /* A failure that needs a preemption shows that the program gets by without the call. */
    if (hs_the_world->refused_call && hs_the_world->schedule->choices.count == 0) {
        HS_AUTO_FREE char *note =
            hs_format("the engine refused the system call %s; if the program passes outside Hairspring, that "
                      "may be the cause",
                      hs_the_world->refused_call);
        hs_push(notes, hs_new_text(note));
    }
}

void hs_story_report(json_object *detail, bool with_threads) {
    json_object *steps = hs_set(detail, "steps", hs_new_array());
    HS_VECTOR_FOREACH(step, &hs_the_story()->steps)
        hs_push(steps, json_tokener_parse(*step));
    hs_interludes_report(steps);
    if (with_threads) {
        report_threads(detail);
        hs_set(detail, "stack", stack_at_failure());
    }
    report_notes(hs_set(detail, "notes", hs_new_array()));
    if (hs_the_options.flags & HS_TRIAL_EVENTS) {
        json_object *events = hs_set(detail, "events", hs_new_array());
        HS_VECTOR_FOREACH(event, &hs_the_story()->events)
            hs_push(events, hs_new_text(*event));
    }
}
