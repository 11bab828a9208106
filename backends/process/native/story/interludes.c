/* SPDX-License-Identifier: Apache-2.0 */
/* What a switch led to and what led to the next matter most, so a long interlude loses its middle. */
#include "backends/process/native/story/interludes.h"

#include <string.h>

#include "backends/process/native/story/call.h"
#include "backends/process/native/story/names.h"
#include "backends/process/native/story/state.h"
#include "protocol/base/alloc.h"

enum {
    HEAD_CALLS = 4,
    TAIL_CALLS = 3,
};

typedef struct hs_told_call {
    size_t steps;
    size_t number; /* within its interlude */
    char *thread;
    char *words;
} told_call;

static void drop_one_before_tail(hs_story *story) {
    size_t index = story->calls.count - TAIL_CALLS - 1;
    hs_arena_free(story->calls.items[index].thread);
    hs_arena_free(story->calls.items[index].words);
    HS_VECTOR_REMOVE(&story->calls, index, 1);
}

void hs_interludes_add(const hs_thread *thread, long result) {
    hs_story *story = hs_the_story();
    size_t steps = story->steps.count;
    if (thread->state == HS_THREAD_EXITED || !hs_call_has_subject(&thread->call))
        return;
    const told_call *last = story->calls.count > 0 ? &story->calls.items[story->calls.count - 1] : NULL;
    size_t number = last && last->steps == steps ? last->number + 1 : 0;
    const char *error = result < 0 ? strerrorname_np((int)-result) : NULL;
    HS_AUTO_FREE char *name = hs_story_name(thread), *call = hs_call_words(&thread->call);
    HS_AUTO_FREE char *words =
        result >= 0 ? hs_format("%s = %ld", call, result) : hs_format("%s = %s", call, error ?: "EINTR");
    *HS_VECTOR_PUSH(HS_WORLD, &story->calls) =
        (told_call){steps, number, hs_arena_strdup(HS_WORLD, name), hs_arena_strdup(HS_WORLD, words)};
    if (number >= TAIL_CALLS + (steps > 0 ? HEAD_CALLS : 0))
        drop_one_before_tail(story);
}

static json_object *rows_after(const hs_story *story, size_t steps) {
    json_object *rows = hs_new_array();
    size_t expected = 0;
    HS_VECTOR_FOREACH(call, &story->calls) {
        if (call->steps != steps)
            continue;
        json_object *row = hs_push(rows, hs_new_object());
        hs_set_text(row, "thread", call->thread);
        hs_set_text(row, "call", call->words);
        hs_set_u64(row, "skipped", call->number - expected);
        expected = call->number + 1;
    }
    return rows;
}

/* Steps that the program has all put in its own words need no calls to explain them. */
static json_object *calls_after(size_t steps) {
    const hs_story *story = hs_the_story();
    return story->worded_steps < story->steps.count ? rows_after(story, steps) : hs_new_array();
}

void hs_interludes_report(json_object *steps) {
    HS_VALUE_FOREACH(step, steps) {
        if (step_index == 0)
            hs_set(step, "earlier_calls", calls_after(0));
        hs_set(step, "calls", calls_after(step_index + 1));
    }
}
