/* SPDX-License-Identifier: Apache-2.0 */
/* Keeps the guest's output in the world, where a trial costs no system call to make it. */
#include "backends/process/native/kernel/output.h"

#include <xxhash.h>

#include "backends/process/native/cluster/chronicle.h"
#include "backends/process/native/guest/inbox.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/story/story.h"
#include "backends/search/violation.h"
#include "protocol/base/fd.h"

enum {
    OUTPUT_MIB_MAX = 16,
    REPORTED_BYTES = 4096
};

void hs_output_boot(void) {
    hs_the_world->output = HS_WORLD_NEW(hs_output);
}

/* Notes the moment when the first violation line is complete. A cluster has no need to go on from there. */
static void watch_lines(const char *lines, size_t size) {
    hs_output *output = hs_the_world->output;
    bool matters = hs_the_options.cluster || (hs_the_options.flags & (HS_TRIAL_EXPLAIN | HS_TRIAL_DEBUG));
    if (output->has_violation || !matters)
        return;
    output->has_violation = hs_violation_find_line(lines, size, &(hs_trial_result){0});
    if (output->has_violation)
        hs_story_violation();
    if (output->has_violation && hs_the_options.cluster)
        hs_end_trial(HS_ENDING_EXIT, 0);
}

static void take_event(void *source, const char *line, size_t size) {
    uint64_t no_answer;
    (void)hs_inbox_take(*(hs_event_source *)source, line, size, &no_answer);
}

/* The lines up to end are complete. Events are taken out of them. */
static void read_lines(int index, size_t end) {
    __auto_type kept = &hs_the_world->output->streams[index];
    size_t *start = &hs_the_world->output->line_starts[index];
    hs_event_source source = index == 0 ? HS_SOURCE_STDOUT : HS_SOURCE_STDERR;
    size_t left = hs_event_sift(kept->items + *start, end - *start, take_event, &source);
    HS_VECTOR_REMOVE(kept, *start + left, end - *start - left);
    watch_lines(kept->items + *start, left);
    hs_chronicle_add_output(kept->items + *start, left);
    *start += left;
}

static bool fits(size_t size) {
    if (size > OUTPUT_MIB_MAX * HS_MIB &&
        (hs_the_options.cluster || !(hs_the_options.flags & HS_TRIAL_STREAM)))
        hs_end_unrated(HS_UNRATED_OUTPUT_LIMIT, "the program wrote more than %d MiB of output",
                       OUTPUT_MIB_MAX);
    return size <= OUTPUT_MIB_MAX * HS_MIB;
}

static void keep(int index, const char *bytes, size_t size) {
    __auto_type kept = &hs_the_world->output->streams[index];
    if (!fits(kept->count + size))
        return;
    memcpy(HS_VECTOR_INSERT(HS_WORLD, kept, kept->count, size), bytes, size);
    const char *newline = memrchr(kept->items + kept->count - size, '\n', size);
    if (newline)
        read_lines(index, (size_t)(newline + 1 - kept->items));
}

/* The machines of a cluster share the streams, so each holds back the start of a line. */
static void keep_whole_lines(int index, const char *bytes, size_t size) {
    __auto_type held = &hs_here()->unfinished_lines[index];
    if (!fits(held->count + size))
        return;
    memcpy(HS_VECTOR_INSERT(HS_WORLD, held, held->count, size), bytes, size);
    const char *newline = memrchr(held->items + held->count - size, '\n', size);
    if (!newline)
        return;
    size_t whole = (size_t)(newline + 1 - held->items);
    keep(index, held->items, whole);
    HS_VECTOR_REMOVE(held, 0, whole);
}

void hs_output_write(int stream, const void *bytes, size_t size) {
    if (size == 0)
        return;
    hs_world_trace(XXH3_64bits_withSeed(bytes, size, (uint64_t)stream));
    if (hs_the_options.cluster) {
        keep_whole_lines(stream - 1, bytes, size);
        return;
    }
    if (hs_the_options.flags & HS_TRIAL_STREAM)
        (void)hs_write_full(stream, bytes, size);
    keep(stream - 1, bytes, size);
}

static void end_line(int index, bool drops_event) {
    __auto_type held = &hs_here()->unfinished_lines[index];
    if (held->count > 0)
        keep(index, held->items, held->count);
    held->count = 0;
    __auto_type kept = &hs_the_world->output->streams[index];
    size_t start = hs_the_world->output->line_starts[index];
    if (kept->count > start && drops_event && hs_event_is_line(kept->items + start, kept->count - start))
        kept->count = start;
    if (kept->count > start)
        keep(index, "\n", 1);
}

void hs_output_end_lines(hs_machine *machine, bool is_cut_off) {
    hs_machine *caller = hs_here();
    hs_the_world->machine = machine;
    end_line(0, is_cut_off);
    end_line(1, is_cut_off);
    hs_the_world->machine = caller;
}

void hs_output_finish(void) {
    if (hs_the_options.cluster)
        HS_EACH_MACHINE(machine)
            hs_output_end_lines(machine, machine != hs_here());
    for (int i = 0; i < 2; i++) {
        __auto_type kept = &hs_the_world->output->streams[i];
        size_t start = hs_the_world->output->line_starts[i];
        if (kept->count > start && hs_event_is_line(kept->items + start, kept->count - start))
            read_lines(i, kept->count);
    }
}

bool hs_output_find_violation(hs_trial_result *result) {
    __auto_type streams = hs_the_world->output->streams;
    return hs_violation_find_line(streams[0].items, streams[0].count, result) ||
           hs_violation_find_line(streams[1].items, streams[1].count, result);
}

void hs_output_report(json_object *detail) {
    for (int i = 0; i < 2; i++) {
        const char *text = hs_the_world->output->streams[i].items ?: "";
        size_t count = hs_the_world->output->streams[i].count, shown = HS_MIN(count, REPORTED_BYTES);
        hs_set(detail, i == 0 ? "stdout" : "stderr", hs_new_bytes(text + count - shown, shown));
    }
}
