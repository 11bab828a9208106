/* SPDX-License-Identifier: Apache-2.0 */
/* One line of text for each thing that happened. */
#include "backends/process/native/story/transcript.h"

#include <inttypes.h>

#include "backends/process/knowledge.h"
#include "backends/process/native/story/names.h"
#include "backends/process/native/story/state.h"
#include "protocol/base/alloc.h"

enum {
    EVENTS_MAX = 50000
};

static bool wants_events(void) {
    return (hs_the_options.flags & HS_TRIAL_EVENTS) && hs_the_story()->events.count < EVENTS_MAX;
}

/* With the running hash, so that lines differ from the first difference on. */
static void add_event(const hs_thread *thread, const char *what) {
    HS_AUTO_FREE char *name = hs_story_name(thread);
    HS_AUTO_FREE char *line =
        hs_format("%s: %s [%08" PRIx32 "]", name, what, (uint32_t)hs_the_world->trace_hash);
    *HS_VECTOR_PUSH(HS_WORLD, &hs_the_story()->events) = hs_arena_strdup(HS_WORLD, line);
}

void hs_transcript_switch(const hs_thread *from, const hs_thread *to) {
    if (!wants_events())
        return;
    HS_AUTO_FREE char *name = hs_story_name(to), *what = hs_format("gives way to %s", name);
    add_event(from, what);
}

void hs_transcript_call(const hs_thread *thread, long result) {
    if (!wants_events())
        return;
    const hs_call *call = &thread->call;
    HS_AUTO_FREE char *what = hs_format("%s(%#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 ") = %ld",
                                        hs_call_name(call->number) ?: "unknown", call->args[0], call->args[1],
                                        call->args[2], result);
    add_event(thread, what);
}

void hs_transcript_host_file(const char *path, uint64_t size, const struct timespec *modified) {
    if (!wants_events())
        return;
    HS_AUTO_FREE char *line =
        modified ? hs_format(HS_HOST_FILE_EVENT "%s has %" PRIu64 " bytes, written at %lld.%09ld", path, size,
                             (long long)modified->tv_sec, modified->tv_nsec)
                 : hs_format(HS_HOST_FILE_EVENT "%s is absent", path);
    *HS_VECTOR_PUSH(HS_WORLD, &hs_the_story()->events) = hs_arena_strdup(HS_WORLD, line);
}
