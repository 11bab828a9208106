/* SPDX-License-Identifier: Apache-2.0 */
/* Puts each choice in words as it is made. */
#include "backends/process/native/story/story.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/kernel/signal_state.h"
#include "backends/process/native/story/interludes.h"
#include "backends/process/native/story/names.h"
#include "backends/process/native/story/places.h"
#include "backends/process/native/story/state.h"
#include "protocol/base/alloc.h"

enum {
    STEPS_MAX = 500
};

static bool wants_steps(void) {
    return (hs_the_options.flags & HS_TRIAL_EXPLAIN) && !(hs_the_options.flags & HS_TRIAL_STREAM) &&
           hs_the_story()->steps.count < STEPS_MAX;
}

/* Where no code of the user's is on the stack, as in an interpreter, system calls say the most. */
static char *where_of_step(json_object *step, const hs_thread *thread, hs_place place) {
    if (thread->state == HS_THREAD_EXITED)
        return hs_strdup("");
    const char *call =
        place == HS_PLACE_AFTER || hs_thread_is_at_call(thread) ? hs_story_add_call(step, thread) : NULL;
    if (hs_story_is_in_users_code(step))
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
    HS_AUTO_VALUE json_object *step = hs_story_describe(thread);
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
    *HS_VECTOR_PUSH(HS_WORLD, &hs_the_story()->steps) = hs_story_keep(step);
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
    hs_the_story()->worded_steps += *sequel != '\0';
}

void hs_story_call(const hs_thread *thread, long result) {
    if (wants_steps() && hs_the_world->concurrent && !hs_the_options.cluster)
        hs_interludes_add(thread, result);
}

size_t hs_story_fault(const char *label) {
    if (!wants_steps())
        return SIZE_MAX;
    HS_AUTO_VALUE json_object *step = hs_new_object();
    hs_set_text(step, "label", label);
    *HS_VECTOR_PUSH(HS_WORLD, &hs_the_story()->steps) = hs_story_keep(step);
    return hs_the_story()->steps.count - 1;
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
    hs_the_story()->steps.items[index] = hs_story_keep(step);
}

void hs_story_place_fault(size_t index) {
    if (index == SIZE_MAX)
        return;
    HS_AUTO_VALUE json_object *step = hs_story_describe(hs_the_world->current);
    HS_AUTO_VALUE json_object *named = json_tokener_parse(hs_the_story()->steps.items[index]);
    hs_set_text(step, "label", hs_get_text(named, "label", ""));
    hs_the_story()->steps.items[index] = hs_story_keep(step);
}

static void keep_stack(const char *state, bool needs_users_code) {
    HS_AUTO_VALUE json_object *stack = hs_story_describe(hs_the_world->current);
    HS_AUTO_FREE char *name = hs_story_name(hs_the_world->current);
    hs_set_text(stack, "name", name);
    hs_set_text(stack, "state", state);
    if (!needs_users_code || hs_story_is_in_users_code(stack))
        hs_the_story()->stack = hs_story_keep(stack);
}

/* A buffered line is written by exit, whose stack tells nothing. */
void hs_story_violation(void) {
    if ((hs_the_options.flags & HS_TRIAL_EXPLAIN) && !hs_the_story()->stack)
        keep_stack("writes the violation line", true);
}

/* Under a wrapper, the crash is a child's and the failure only an exit status. */
void hs_story_exit(const hs_process *process, int wait_status) {
    if (!(hs_the_options.flags & HS_TRIAL_EXPLAIN) || hs_the_story()->stack ||
        !hs_signal_is_crash(wait_status) || process != hs_the_world->current->process)
        return;
    HS_AUTO_FREE char *state = hs_format("dies of %s", hs_signal_name(WTERMSIG(wait_status)));
    keep_stack(state, false);
}
