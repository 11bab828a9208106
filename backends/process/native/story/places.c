/* SPDX-License-Identifier: Apache-2.0 */
/* Describes a thread by its stack and its system call. */
#include "backends/process/native/story/places.h"

#include <inttypes.h>

#include "backends/process/native/story/call.h"
#include "backends/process/native/story/state.h"
#include "backends/process/native/symbols/symbols.h"
#include "protocol/base/alloc.h"

json_object *hs_story_describe(const hs_thread *thread) {
    if (thread->state == HS_THREAD_EXITED || thread->next == HS_NEXT_LAUNCH)
        return hs_new_object();
    json_object *described = hs_symbols_describe(&thread->registers, hs_the_options.project);
    const char *bare = hs_get_text(described, "bare", NULL);
    if (bare && !hs_the_story()->bare_module)
        hs_the_story()->bare_module = hs_arena_strdup(HS_WORLD, bare);
    json_object_object_del(described, "bare");
    return described;
}

bool hs_story_is_in_users_code(json_object *described) {
    json_object *location = hs_get(described, "location");
    return location && !hs_get_bool(location, "library");
}

bool hs_thread_is_at_call(const hs_thread *thread) {
    return thread->state != HS_THREAD_EXITED &&
           (thread->next == HS_NEXT_CALL || thread->next == HS_NEXT_CALL_POINT);
}

const char *hs_story_add_call(json_object *described, const hs_thread *thread) {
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
