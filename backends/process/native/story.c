/* SPDX-License-Identifier: Apache-2.0 */
/* The story may be written in any host process, so it is kept in the world, as JSON text. */
#include "backends/process/native/story.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>

#include "backends/process/knowledge.h"
#include "backends/process/native/cluster/machine.h"
#include "backends/process/native/guest/inbox.h"
#include "backends/process/native/interludes.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/host.h"
#include "backends/process/native/kernel/output.h"
#include "backends/process/native/kernel/signal.h"
#include "backends/process/native/symbols/call.h"
#include "backends/process/native/symbols/symbols.h"
#include "protocol/base/alloc.h"

enum {
    STEPS_MAX = 500,
    THREADS_MAX = 200,
    EVENTS_MAX = 50000
};

typedef HS_VECTOR(char *) texts;

typedef struct hs_story {
    texts steps;
    texts events;
    hs_interludes interludes;
    size_t worded_steps; /* answers that the program has put in its own words */
    char *bare_module;
    char *stack;  /* of a failure that came before the end */
    char *answer; /* of an errand */
    char *exited; /* the name of the running thread, once it has exited: its process may be gone */
} hs_story;

static hs_story *story(void) {
    if (!hs_the_world->story)
        hs_the_world->story = HS_WORLD_NEW(hs_story);
    return hs_the_world->story;
}

static char *keep(json_object *value) {
    return hs_arena_strdup(HS_WORLD, json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN));
}

static char *name_within_machine(const hs_thread *thread) {
    uint64_t number = thread->runner->number;
    const hs_process *process = thread->process;
    if (number == 0 && !hs_the_options.cluster)
        return hs_strdup("the main thread");
    if (thread->tid == process->pid)
        return hs_format("process %d (%s)", process->pid, thread->name);

    const hs_thread *leader = hs_thread_find(process->pid);
    bool is_named = leader && strcmp(leader->name, thread->name) != 0;
    HS_AUTO_FREE char *name = is_named ? hs_format("thread %" PRIu64 " (%s)", number, thread->name)
                                       : hs_format("thread %" PRIu64, number);
    return process == process->machine->process ? HS_TAKE(name)
                                                : hs_format("%s of process %d", name, process->pid);
}

char *hs_story_name(const hs_thread *thread) {
    if (thread->state == HS_THREAD_EXITED)
        return hs_the_options.flags & HS_TRIAL_EXPLAIN ? hs_strdup(story()->exited)
                                                       : hs_format("thread %" PRIu64, thread->runner->number);
    HS_AUTO_FREE char *name = name_within_machine(thread);
    if (!hs_the_options.cluster)
        return HS_TAKE(name);
    return hs_format("%s on %s", name, thread->process->machine->name);
}

void hs_story_keep_name(const hs_thread *thread) {
    if (!(hs_the_options.flags & HS_TRIAL_EXPLAIN) || thread != hs_the_world->current)
        return;
    HS_AUTO_FREE char *name = hs_story_name(thread);
    hs_arena_free(story()->exited);
    story()->exited = hs_arena_strdup(HS_WORLD, name);
}

/* In the thread's own host. */
static json_object *describe(const hs_thread *thread) {
    if (thread->state == HS_THREAD_EXITED || thread->next == HS_NEXT_LAUNCH)
        return hs_new_object();
    json_object *described = hs_symbols_describe(&thread->registers, hs_the_options.project);
    const char *bare = hs_get_text(described, "bare", NULL);
    if (bare && !story()->bare_module)
        story()->bare_module = hs_arena_strdup(HS_WORLD, bare);
    json_object_object_del(described, "bare");
    return described;
}

static bool is_in_users_code(json_object *described) {
    json_object *location = hs_get(described, "location");
    return location && !hs_get_bool(location, "library");
}

static bool is_at_call(const hs_thread *thread) {
    return thread->state != HS_THREAD_EXITED &&
           (thread->next == HS_NEXT_CALL || thread->next == HS_NEXT_CALL_POINT);
}

static const char *add_call(json_object *described, const hs_thread *thread) {
    HS_AUTO_FREE char *call = hs_call_words(&thread->call);
    hs_set_text(described, "call", call);
    return hs_get_text(described, "call", "");
}

char *hs_story_where(json_object *described) {
    json_object *location = hs_get(described, "location");
    const char *function = hs_get_text(location, "function", NULL),
               *file = hs_get_text(location, "file", NULL);
    HS_AUTO_FREE char *in = function ? hs_format(" in %s", function) : hs_strdup("");
    return file ? hs_format("%s at %s:%" PRIu64, in, file, hs_get_u64(location, "line", 0)) : HS_TAKE(in);
}

static bool wants_steps(void) {
    return (hs_the_options.flags & HS_TRIAL_EXPLAIN) && !(hs_the_options.flags & HS_TRIAL_STREAM) &&
           story()->steps.count < STEPS_MAX;
}

/* Where no code of the user's is on the stack, as in an interpreter, system calls say the most. */
static char *where_of_step(json_object *step, const hs_thread *thread, hs_place place) {
    if (thread->state == HS_THREAD_EXITED)
        return hs_strdup("");
    const char *call = place == HS_PLACE_AFTER || is_at_call(thread) ? add_call(step, thread) : NULL;
    if (is_in_users_code(step))
        return hs_story_where(step);
    if (place == HS_PLACE_REQUEST)
        return hs_strdup("");
    if (call)
        return hs_format(" %s %s",
                         place == HS_PLACE_BEFORE  ? "before"
                         : place == HS_PLACE_AFTER ? "after"
                                                   : "in",
                         call);
    if (hs_get(hs_get(step, "location"), "file"))
        return hs_format(" in %s", hs_get_text(hs_get(step, "location"), "function", "a library"));
    HS_AUTO_FREE char *where = hs_story_where(step);
    const char *latest = thread->runner->call_site ? hs_call_name(thread->call.number) : NULL;
    return latest ? hs_format("%s, some time after its call to %s", where, latest) : HS_TAKE(where);
}

/* The label is "<thread> <deed><where><sequel>". next is who runs after it, or NULL if it does not say. */
static void add_step(const hs_thread *thread, hs_place place, const char *deed, const char *sequel,
                     const hs_thread *next) {
    HS_AUTO_VALUE json_object *step = describe(thread);
    HS_AUTO_FREE char *name = hs_story_name(thread), *where = where_of_step(step, thread, place);
    const hs_schedule *schedule = hs_the_world->schedule;
    hs_set_format(step, "action_id", "%016" PRIx64, schedule->choices.items[schedule->choices.count - 1].id);
    hs_set_format(step, "label", "%s %s%s%s", name, deed, where, sequel);
    hs_set_text(step, "state", "");
    hs_set_text(step, "thread", name);
    if (next) {
        HS_AUTO_FREE char *next_name = hs_story_name(next);
        hs_set_text(step, "next_thread", next_name);
    }
    *HS_VECTOR_PUSH(HS_WORLD, &story()->steps) = keep(step);
}

static const char *deed_at(hs_place place, hs_action action) {
    if (action == HS_ACTION_SPLIT)
        return "is preempted between the load and the store of an update";
    switch (place) {
    case HS_PLACE_WAIT:
        return "waits";
    case HS_PLACE_SLICE:
        return "comes to the end of a time slice";
    case HS_PLACE_EXIT:
        return "ends";
    default:
        return "is preempted";
    }
}

static char *sequel_of(const hs_thread *thread, hs_move move, const hs_runner *usual) {
    HS_AUTO_FREE char *target = hs_story_name(move.target->thread),
                      *passed_over = hs_story_name(usual->thread);
    if (move.action == HS_ACTION_TIMER)
        return hs_format("; %.3g ms pass, and the timeout of %s expires",
                         (double)(move.target->thread->timeout.due_ns - hs_the_world->now_ns) / HS_NS_PER_MS,
                         target);
    if (move.target->thread == thread)
        return hs_format("; it goes on ahead of %s", passed_over);
    return usual->thread == thread ? hs_format("; %s runs", target)
                                   : hs_format("; %s runs ahead of %s", target, passed_over);
}

void hs_story_choice(hs_thread *thread, hs_place place, hs_move move, const hs_runner *usual) {
    if (!wants_steps())
        return;
    if (move.action == HS_ACTION_STALL) {
        HS_AUTO_FREE char *deed = hs_format("is stalled for %.2g ms", (double)move.stall_ns / HS_NS_PER_MS);
        add_step(thread, place, deed, "", NULL);
        return;
    }
    HS_AUTO_FREE char *sequel = sequel_of(thread, move, usual);
    add_step(thread, place, deed_at(place, move.action), sequel, move.target->thread);
}

void hs_story_short_read(hs_thread *thread, size_t size, size_t available) {
    if (!wants_steps())
        return;
    HS_AUTO_FREE char *deed = hs_format("reads only %zu of the %zu bytes sent to it", size, available);
    add_step(thread, HS_PLACE_READ, deed, "", NULL);
}

void hs_story_answer(hs_thread *thread, const char *deed, const char *sequel) {
    if (!wants_steps())
        return;
    add_step(thread, HS_PLACE_REQUEST, deed, sequel, NULL);
    story()->worded_steps += *sequel != '\0';
}

size_t hs_story_fault(const char *label) {
    if (!wants_steps())
        return SIZE_MAX;
    HS_AUTO_VALUE json_object *step = hs_new_object();
    hs_set_text(step, "label", label);
    *HS_VECTOR_PUSH(HS_WORLD, &story()->steps) = keep(step);
    return story()->steps.count - 1;
}

void hs_story_name_fault(size_t index, const hs_machine *machine, const char *words) {
    if (index == SIZE_MAX)
        return;
    HS_AUTO_VALUE json_object *step = hs_new_object();
    if (hs_the_options.cluster)
        hs_set_format(step, "label", "at %.3f s, %s%s%s", (double)hs_elapsed_ns() / HS_NS_PER_SECOND,
                      machine ? machine->name : "", machine ? ": " : "", words);
    else
        hs_set_text(step, "label", words);
    story()->steps.items[index] = keep(step);
}

void hs_story_place_fault(size_t index) {
    if (index == SIZE_MAX)
        return;
    HS_AUTO_VALUE json_object *step = describe(hs_the_world->current);
    HS_AUTO_VALUE json_object *named = json_tokener_parse(story()->steps.items[index]);
    hs_set_text(step, "label", hs_get_text(named, "label", ""));
    story()->steps.items[index] = keep(step);
}

static void keep_stack(const char *state, bool needs_users_code) {
    HS_AUTO_VALUE json_object *stack = describe(hs_the_world->current);
    HS_AUTO_FREE char *name = hs_story_name(hs_the_world->current);
    hs_set_text(stack, "name", name);
    hs_set_text(stack, "state", state);
    if (!needs_users_code || is_in_users_code(stack))
        story()->stack = keep(stack);
}

/* A buffered line is written by exit, whose stack tells nothing. */
void hs_story_violation(void) {
    if ((hs_the_options.flags & HS_TRIAL_EXPLAIN) && !story()->stack)
        keep_stack("writes the violation line", true);
}

/* Under a wrapper, the crash is a child's and the failure only an exit status. */
void hs_story_exit(const hs_process *process, int wait_status) {
    if (!(hs_the_options.flags & HS_TRIAL_EXPLAIN) || story()->stack || !hs_signal_is_crash(wait_status) ||
        process != hs_the_world->current->process)
        return;
    HS_AUTO_FREE char *state = hs_format("dies of %s", hs_signal_name(WTERMSIG(wait_status)));
    keep_stack(state, false);
}

static bool wants_events(void) {
    return (hs_the_options.flags & HS_TRIAL_EVENTS) && story()->events.count < EVENTS_MAX;
}

/* With the running hash, so that lines differ from the first difference on. */
static void add_event(const hs_thread *thread, const char *what) {
    HS_AUTO_FREE char *name = hs_story_name(thread);
    HS_AUTO_FREE char *line =
        hs_format("%s: %s [%08" PRIx32 "]", name, what, (uint32_t)hs_the_world->trace_hash);
    *HS_VECTOR_PUSH(HS_WORLD, &story()->events) = hs_arena_strdup(HS_WORLD, line);
}

void hs_story_switch(const hs_thread *from, const hs_thread *to) {
    if (!wants_events())
        return;
    HS_AUTO_FREE char *name = hs_story_name(to), *what = hs_format("gives way to %s", name);
    add_event(from, what);
}

void hs_story_call(const hs_thread *thread, long result) {
    if (wants_steps() && hs_the_world->concurrent && !hs_the_options.cluster)
        hs_interludes_add(&story()->interludes, story()->steps.count, thread, result);
    if (!wants_events())
        return;
    const hs_call *call = &thread->call;
    HS_AUTO_FREE char *what = hs_format("%s(%#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 ") = %ld",
                                        hs_call_name(call->number) ?: "unknown", call->args[0], call->args[1],
                                        call->args[2], result);
    add_event(thread, what);
}

void hs_story_host_file(const char *path, uint64_t size, const struct timespec *modified) {
    if (!wants_events())
        return;
    HS_AUTO_FREE char *line =
        modified ? hs_format(HS_HOST_FILE_EVENT "%s has %" PRIu64 " bytes, written at %lld.%09ld", path, size,
                             (long long)modified->tv_sec, modified->tv_nsec)
                 : hs_format(HS_HOST_FILE_EVENT "%s is absent", path);
    *HS_VECTOR_PUSH(HS_WORLD, &story()->events) = hs_arena_strdup(HS_WORLD, line);
}

static void describe_as_errand(void *thread) {
    HS_AUTO_VALUE json_object *described = describe(thread);
    if (is_at_call(thread))
        add_call(described, thread);
    story()->answer = keep(described);
}

json_object *hs_story_thread(hs_thread *thread) {
    hs_host_visit(thread->process->space->host ? thread->process->space : hs_own_space, describe_as_errand,
                  thread);
    json_object *described = hs_allocated(json_tokener_parse(story()->answer));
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
           !is_in_users_code(described);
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
    if (story()->stack && !died_of_a_fault(ending))
        return json_tokener_parse(story()->stack);
    if (ending->kind != HS_ENDING_EXIT || ending->wait_status == 0 ||
        ending->thread->state == HS_THREAD_EXITED)
        return NULL;
    HS_AUTO_VALUE json_object *stack = hs_story_thread(ending->thread);
    if (WIFSIGNALED(ending->wait_status))
        hs_set_format(stack, "state", "dies of %s", hs_signal_name(WTERMSIG(ending->wait_status)));
    else
        hs_set_format(stack, "state", "exits with status %d", WEXITSTATUS(ending->wait_status));
    return WIFSIGNALED(ending->wait_status) || is_in_users_code(stack) ? HS_TAKE(stack) : NULL;
}

static void report_notes(json_object *notes) {
    if (story()->bare_module) {
        HS_AUTO_FREE char *note = hs_format(
            "%s has no debug information: build it with -g to see files and lines", story()->bare_module);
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
    HS_VECTOR_FOREACH(step, &story()->steps)
        hs_push(steps, json_tokener_parse(*step));
    bool needs_calls = story()->worded_steps < story()->steps.count;
    hs_interludes_report(needs_calls ? &story()->interludes : &(hs_interludes){0}, steps);
    if (with_threads) {
        report_threads(detail);
        hs_set(detail, "stack", stack_at_failure());
    }
    report_notes(hs_set(detail, "notes", hs_new_array()));
    if (hs_the_options.flags & HS_TRIAL_EVENTS) {
        json_object *events = hs_set(detail, "events", hs_new_array());
        HS_VECTOR_FOREACH(event, &story()->events)
            hs_push(events, hs_new_text(*event));
    }
}
