/* SPDX-License-Identifier: Apache-2.0 */
/* Ends a trial at a failing assertion, answers requests, and tells the search of goals that were reached. */
#include "backends/process/native/guest/inbox.h"

#include <xxhash.h>

#include "backends/process/native/cluster/operations.h"
#include "backends/process/native/guest/choices.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/schedule/races.h"
#include "backends/process/native/story/names.h"
#include "backends/source/frames.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

static void *resize(void *old, size_t size) {
    if (size > 0)
        return hs_arena_realloc(HS_WORLD, old, size);
    hs_arena_free(old);
    return NULL;
}

hs_inbox_state *hs_inbox(void) {
    if (!hs_the_world->inbox) {
        hs_the_world->inbox = HS_WORLD_NEW(hs_inbox_state);
        hs_the_world->inbox->ledger.resize = resize;
        hs_the_world->inbox->ledger.keeps_operations = hs_the_options.keeps_operations;
    }
    return hs_the_world->inbox;
}

static void add_to_timeline(hs_inbox_state *inbox, const hs_event *event) {
    inbox->timeline = inbox->timeline ?: HS_WORLD_NEW(hs_timeline);
    HS_AUTO_FREE char *thread = hs_story_name(hs_the_world->current);
    hs_timeline_add(inbox->timeline, event, thread, hs_elapsed_ns());
}

/* The reports of version 1 do not repeat the type. */
static bool reaches_goal(const hs_event *event) {
    return event->kind == HS_EVENT_ASSERT && event->trues > 0 && event->type != HS_PROPERTY_ALWAYS &&
           event->type != HS_PROPERTY_ALWAYS_OR_UNREACHABLE;
}

bool hs_inbox_take(hs_event_source source, const char *line, size_t size, uint64_t *ret_answer) {
    hs_inbox_state *inbox = hs_inbox();
    /* Output is traced as it is written. */
    if (source != HS_SOURCE_STDOUT && source != HS_SOURCE_STDERR)
        hs_world_trace(XXH3_64bits_withSeed(line, size, source));
    const hs_thread *thread = hs_the_world->current;
    inbox->ledger.scope = hs_fold(hs_here()->id, hs_here()->boots);
    inbox->ledger.sender = thread->state == HS_THREAD_EXITED ? 0 : thread->process->pid;
    HS_AUTO_EVENT hs_event event;
    hs_ledger_take(&inbox->ledger, source, line, size, &event);
    if (inbox->ledger.first_failure || inbox->ledger.is_flooded)
        hs_end_trial(HS_ENDING_EVENT, 0);
    if (hs_the_world->ending)
        return false;

    /* The default schedule has no recipe for later trials to build on. */
    if (reaches_goal(&event) && hs_choices_are_drawn())
        hs_races_note_goal(XXH3_64bits(event.id, strlen(event.id)));
    if (hs_event_is_ordered(&event) && (hs_the_options.flags & HS_TRIAL_EXPLAIN))
        add_to_timeline(inbox, &event);
    if (hs_event_is_ordered(&event))
        hs_operations_tell(&event);
    if (event.kind != HS_EVENT_CHOOSE && event.kind != HS_EVENT_BUGGIFY)
        return false;
    *ret_answer = hs_choices_answer(hs_the_world->current, &event);
    return true;
}

bool hs_inbox_name_failure(hs_trial_result *result) {
    return hs_the_world->inbox && hs_events_name_failure(&hs_inbox()->ledger, result);
}

void hs_inbox_excuse(int pid) {
    if (hs_the_world->inbox)
        hs_ledger_excuse(&hs_inbox()->ledger, pid);
}

/* Its nodes never end by themselves. */
static void excuse_cluster(hs_inbox_state *inbox) {
    const hs_process *process;
    TAILQ_FOREACH(process, &hs_the_world->processes, link)
        if (!process->exited && process->machine->role != HS_MACHINE_FINAL)
            hs_inbox_excuse(process->pid);
    inbox->unfinished_lines = 0;
}

void hs_inbox_settle(hs_trial_result *result) {
    hs_inbox_state *inbox = hs_the_world->inbox;
    if (!inbox)
        return;
    if (hs_the_options.cluster)
        excuse_cluster(inbox);
    if (inbox->unfinished_lines > 0 && result->verdict == HS_VERDICT_PASS)
        hs_ledger_degrade(&inbox->ledger, "the trial ended in the middle of an event's line");
    hs_ledger_close(&inbox->ledger);
    hs_events_settle(&inbox->ledger, result);
}

static bool is_same_line(json_object *frame, json_object *place) {
    return hs_get_u64(frame, "line", 0) == hs_get_u64(place, "line", 0) &&
           hs_text_is(basename(hs_get_text(frame, "file", "")), basename(hs_get_text(place, "file", "")));
}

/* The stack ends inside an SDK or an interpreter, so the assertion's own word for its place is better. A
 * frame at that place is better still: it has the path from the project, and callers. */
static void point_at_assertion(json_object *thread, json_object *property) {
    json_object *place = hs_get(property, "location");
    HS_VALUE_FOREACH(frame, hs_get(thread, "frames")) {
        if (place && is_same_line(frame, place)) {
            place = frame;
            break;
        }
    }
    if (place && !hs_get(place, "module"))
        hs_frame_quote(place, hs_the_options.project);
    place = place ?: hs_get(thread, "location");
    hs_set(thread, "location", json_object_get(place));
    hs_set(property, "location", json_object_get(place));
}

void hs_inbox_describe(json_object *detail) {
    const hs_inbox_state *inbox = hs_the_world->inbox;
    if (!inbox)
        return;
    hs_events_describe(&inbox->ledger, inbox->timeline, hs_the_options.project, detail);
    if (!inbox->ledger.first_failure || hs_the_world->ending->kind != HS_ENDING_EVENT)
        return;
    point_at_assertion(hs_get(detail, "stack"), hs_get(detail, "property"));
}
