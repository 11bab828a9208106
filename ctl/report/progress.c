/* SPDX-License-Identifier: Apache-2.0 */
/* Draws progress events. */
#include "ctl/report/progress.h"

#include <inttypes.h>

#include "ctl/report/words.h"
#include "protocol/base/alloc.h"

enum {
    FIRST_LINE_MS = 2000,
    LINE_INTERVAL_MS = 10000
};

/* With wrapping off, the line stays one line whatever the terminal's width. */
static const char erase_line[] = "\r\033[K";
static const char wrap_off[] = "\033[?7l";
static const char wrap_on[] = "\033[?7h";

static char *describe_check(json_object *event) {
    return hs_format("  %s: %s, %" PRIu64 " generated, depth %" PRIu64 ", %.1f s",
                     hs_get_text(event, "phase", "running"),
                     hs_counted(hs_get_u64(event, "distinct_states", 0), "unique state").text,
                     hs_get_u64(event, "steps", 0), hs_get_u64(event, "depth", 0),
                     (double)hs_get_u64(event, "elapsed_ms", 0) / 1000);
}

static char *describe(json_object *event) {
    if (hs_get(event, "executions"))
        return hs_format("  %s: %s, %.1f s", hs_get_text(event, "phase", "running"),
                         hs_counted(hs_get_u64(event, "executions", 0), "execution").text,
                         (double)hs_get_u64(event, "elapsed_ms", 0) / 1000);
    if (hs_get(event, "depth"))
        return describe_check(event);
    const char *message = hs_get_text(event, "message", "");
    return hs_format("  %s: %s, %s, %" PRIu64 " distinct, %.1f s%s%s", hs_get_text(event, "phase", "running"),
                     hs_counted(hs_get_u64(event, "trials", 0), "trial").text,
                     hs_counted(hs_get_u64(event, "steps", 0), "step").text, hs_get_u64(event, "distinct", 0),
                     (double)hs_get_u64(event, "elapsed_ms", 0) / 1000, *message ? "; " : "", message);
}

static void redraw(hs_progress *progress, const char *text) {
    hs_printer *out = progress->out;
    hs_print_bytes(out, erase_line, sizeof erase_line - 1);
    hs_print_bytes(out, wrap_off, sizeof wrap_off - 1);
    hs_print(out, HS_DIM, "%s", text);
    hs_print_bytes(out, wrap_on, sizeof wrap_on - 1);
    (void)hs_print_flush(out);
    progress->drawn = true;
}

void hs_progress_show_queued(hs_progress *progress) {
    if (progress->out->is_terminal)
        redraw(progress, "  waiting for its turn");
}

void hs_progress_show(hs_progress *progress, json_object *event) {
    HS_AUTO_FREE char *text = describe(event);
    uint64_t elapsed_ms = hs_get_u64(event, "elapsed_ms", 0);
    uint64_t due_ms = progress->printed_ms ? progress->printed_ms + LINE_INTERVAL_MS : FIRST_LINE_MS;
    if (progress->out->is_terminal) {
        redraw(progress, text);
    } else if (elapsed_ms >= due_ms) {
        hs_print_line(progress->out, HS_PLAIN, "%s", text);
        progress->printed_ms = elapsed_ms;
    }
}

void hs_progress_clear(hs_progress *progress) {
    if (!progress->drawn)
        return;
    hs_print_bytes(progress->out, erase_line, sizeof erase_line - 1);
    (void)hs_print_flush(progress->out);
    progress->drawn = false;
}
