/* SPDX-License-Identifier: Apache-2.0 */
/* A compiler records its folder as $PWD spells it, and the sandbox has only the real path. The keeper follows
 * the links on the host, after the trial, so nothing is guessed and the trial sees no more than it did. */
#include "backends/search/spelling.h"

#include <limits.h>

#include "backends/source/frames.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

enum {
    FILES_MAX = 4096
};

/* names holds the keeper's answers so far, by path. Returns whether the place has a new name. */
static bool respell_place(hs_run *run, json_object *names, json_object *place) {
    const char *file = hs_get_text(place, "file", "");
    if (*file != '/' || strlen(file) >= PATH_MAX)
        return false;
    if (!json_object_object_get_ex(names, file, NULL) && json_object_object_length(names) < FILES_MAX)
        hs_set(names, file, hs_run_ask_name(run, file));
    const char *name = hs_get_text(names, file, NULL);
    if (name)
        hs_set_text(place, "file", name);
    return name != NULL;
}

/* Labels and messages give a place as " at FILE:LINE". NULL if text has none that was renamed. */
static char *respell_text(json_object *names, const char *text) {
    json_object_object_foreach(names, file, name) {
        HS_AUTO_FREE char *words = name ? hs_format(" at %s:", file) : NULL;
        const char *found = words ? strstr(text, words) : NULL;
        if (found)
            return hs_format("%.*s at %s:%s", (int)(found - text), text, hs_value_text(name),
                             found + strlen(words));
    }
    return NULL;
}

/* owner is a step, a thread or a property. Its location stays equal to the frame that it is a copy of. */
static void respell_owner(hs_run *run, json_object *names, json_object *owner) {
    json_object *location = hs_get(owner, "location");
    bool is_renamed = respell_place(run, names, location);
    bool wants_line = is_renamed && !hs_get_bool(location, "library");
    HS_VALUE_FOREACH(frame, hs_get(owner, "frames"))
        if (respell_place(run, names, frame) && wants_line && json_object_equal(frame, location))
            hs_frame_quote(frame, run->job->project);
    if (wants_line)
        hs_frame_quote(location, run->job->project);
    HS_AUTO_FREE char *label = is_renamed ? respell_text(names, hs_get_text(owner, "label", "")) : NULL;
    if (label)
        hs_set_text(owner, "label", label);
}

void hs_respell_trial(hs_run *run, hs_trial_result *result) {
    HS_AUTO_VALUE json_object *names = hs_new_object();
    respell_owner(run, names, hs_get(result->detail, "stack"));
    respell_owner(run, names, hs_get(result->detail, "property"));
    HS_VALUE_FOREACH(thread, hs_get(result->detail, "threads"))
        respell_owner(run, names, thread);
    HS_VALUE_FOREACH(step, hs_get(result->detail, "steps"))
        respell_owner(run, names, step);
    HS_AUTO_FREE char *message = respell_text(names, result->message);
    if (message)
        hs_text_copy(result->message, sizeof result->message, message);
}

void hs_respell_properties(hs_run *run) {
    HS_AUTO_VALUE json_object *names = hs_new_object();
    HS_VALUE_FOREACH(row, hs_get(run->outcome, "properties"))
        (void)respell_place(run, names, hs_get(hs_get(row, "guest"), "loc"));
}
