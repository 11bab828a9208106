/* SPDX-License-Identifier: Apache-2.0 */
/* Tells a failure as a short story. The JSON form holds whatever is left out here. */
#include "ctl/report/failure.h"

#include <inttypes.h>

#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

enum {
    CALLERS_MAX = 3,
    OUTPUT_LINES_MAX = 20,
    LABEL_COLUMNS_MAX = 40, /* with a longer label, states go on lines of their own */
    STEP_TEXT_COLUMN = 7,
};

/* "function (file:line)", with the module and offset standing in for what is unknown. */
static char *describe_frame(json_object *frame) {
    const char *function = hs_get_text(frame, "function", NULL);
    const char *file = hs_get_text(frame, "file", NULL);
    const char *module = hs_get_text(frame, "module", "?");
    HS_AUTO_FREE char *place =
        file ? hs_format("%s:%" PRIu64, file, hs_get_u64(frame, "line", 0))
             : hs_format("%s+0x%" PRIx64, basename(module), hs_get_u64(frame, "offset", 0));
    return function ? hs_format("%s (%s)", function, place) : HS_TAKE(place);
}

static void print_frame(hs_printer *out, hs_style style, const char *relation, json_object *frame) {
    HS_AUTO_FREE char *text = describe_frame(frame);
    hs_print_line(out, style, "%*s%s %s", STEP_TEXT_COLUMN, "", relation, text);
}

static bool names_line(const char *sentence, json_object *frame) {
    const char *file = hs_get_text(frame, "file", NULL);
    HS_AUTO_FREE char *place = file ? hs_format("%s:%" PRIu64, file, hs_get_u64(frame, "line", 0)) : NULL;
    return place && strstr(sentence, place);
}

/* Where a thread is in the user's own code, and who called that. Frames further in belong to libraries,
 * and callers without a source line are start-up code, unless the program has no lines at all. */
static void print_place(hs_printer *out, json_object *owner) {
    json_object *frames = hs_get(owner, "frames");
    json_object *location = hs_get_object(owner, "location");
    if (!location && hs_value_length(frames) > 0)
        location = json_object_array_get_idx(frames, 0);
    if (!location)
        return;
    if (!names_line(hs_get_text(owner, "label", ""), location))
        print_frame(out, HS_PLAIN, "at", location);

    bool is_caller = false;
    unsigned callers = 0;
    HS_VALUE_FOREACH(frame, frames) {
        bool helps = hs_get(frame, "file") || (!hs_get(location, "file") && hs_get(frame, "function"));
        if (is_caller && helps && callers++ < CALLERS_MAX)
            print_frame(out, HS_DIM, "called from", frame);
        is_caller = is_caller || json_object_equal(frame, location);
    }
}

static void print_step(hs_printer *out, size_t number, json_object *step, int label_columns) {
    const char *label = hs_get_text(step, "label", "");
    const char *state = hs_get_text(step, "state", "");
    bool beside = *state && label_columns <= LABEL_COLUMNS_MAX;
    hs_print(out, HS_PLAIN, "%*zu. ", STEP_TEXT_COLUMN - 2, number);
    hs_print(out, HS_BOLD, "%s", label);
    if (beside)
        hs_print(out, HS_DIM, "%*s  %s", label_columns - (int)strlen(label), "", state);
    hs_print_end(out);
    if (*state && !beside)
        hs_print_line(out, HS_DIM, "%*s%s", STEP_TEXT_COLUMN, "", state);
    print_place(out, step);
}

static void print_steps(hs_printer *out, json_object *steps) {
    size_t label_columns = 0;
    HS_VALUE_FOREACH(step, steps)
        label_columns = HS_MAX(label_columns, strlen(hs_get_text(step, "label", "")));
    hs_print_line(out, HS_PLAIN, "  steps (%zu):", hs_value_length(steps));
    HS_VALUE_FOREACH(step, steps)
        print_step(out, step_index + 1, step, (int)label_columns);
}

void hs_report_threads(hs_printer *out, json_object *failure) {
    json_object *threads = hs_get(failure, "threads");
    if (hs_value_length(threads) == 0)
        return;
    bool is_deadlock = hs_text_is(hs_get_text(failure, "kind", ""), "deadlock");
    hs_print_line(out, HS_PLAIN, "  %s:", is_deadlock ? "where every thread waits" : "threads at the end");
    HS_VALUE_FOREACH(thread, threads) {
        hs_print(out, HS_BOLD, "    %s", hs_get_text(thread, "name", "?"));
        hs_print_line(out, HS_PLAIN, ": %s", hs_get_text(thread, "state", "?"));
        print_place(out, thread);
    }
}

static void print_output(hs_printer *out, json_object *failure, const char *stream) {
    json_object *value = hs_get(failure, stream);
    size_t size = (size_t)json_object_get_string_len(value);
    if (size == 0)
        return;
    const char *text = json_object_get_string(value);
    size_t start = size - 1;
    for (unsigned lines = 1; start > 0; start--)
        if (text[start - 1] == '\n' && lines++ == OUTPUT_LINES_MAX)
            break;
    hs_print_line(out, HS_PLAIN, "  %s%s:", start > 0 ? "end of " : "", stream);
    hs_print_block(out, "    | ", text + start, size - start);
}

void hs_report_story(hs_printer *out, json_object *failure) {
    json_object *steps = hs_get(failure, "steps");
    hs_print_line(out, HS_BOLD, "  %s", hs_get_text(failure, "message", ""));
    bool has_no_trace =
        hs_get_bool(failure, "baseline") || hs_text_is(hs_get_text(failure, "backend", ""), "hermit");
    if (!has_no_trace || hs_value_length(steps) > 0)
        print_steps(out, steps);
    hs_report_threads(out, failure);
    print_output(out, failure, "stdout");
    print_output(out, failure, "stderr");
    HS_VALUE_FOREACH(note, hs_get(failure, "notes")) {
        hs_print(out, HS_CAUTION, "  note: ");
        hs_print_line(out, HS_PLAIN, "%s", hs_value_text(note) ?: "");
    }
}

void hs_report_bundle(hs_printer *out, json_object *failure) {
    const char *bundle = hs_get_text(failure, "bundle", NULL);
    if (!bundle)
        return;
    hs_print_line(out, HS_PLAIN, "  bundle:");
    hs_print_block(out, "    ", bundle, strlen(bundle));
}
