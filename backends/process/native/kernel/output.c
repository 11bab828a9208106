/* SPDX-License-Identifier: Apache-2.0 */
/* Keeps the guest's output in the world, where a trial costs no system call to make it. */
#include "backends/process/native/kernel/output.h"

#include <xxhash.h>

#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/story.h"
#include "backends/process/violation.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"

enum {
    OUTPUT_MIB_MAX = 16,
    REPORTED_BYTES = 4096
};

/* Notes the moment when the first violation line is complete. */
static void watch_lines(int index, size_t added) {
    hs_output *output = hs_the_world->output;
    const char *text = output->streams[index].items;
    const char *end = memrchr(text + output->streams[index].count - added, '\n', added);
    if (!end || output->has_violation)
        return;
    const char *start = text + output->line_starts[index];
    output->line_starts[index] = (size_t)(end + 1 - text);
    output->has_violation = hs_violation_find_line(start, (size_t)(end - start), &(hs_trial_result){0});
    if (output->has_violation)
        hs_story_violation();
}

void hs_output_write(int stream, const void *bytes, size_t size) {
    if (size == 0)
        return;
    hs_world_trace(XXH3_64bits_withSeed(bytes, size, (uint64_t)stream));
    bool streams = hs_the_options.flags & HS_TRIAL_STREAM;
    if (streams)
        (void)hs_write_full(stream, bytes, size);

    __auto_type kept = &hs_the_world->output->streams[stream - 1];
    if (kept->count + size <= OUTPUT_MIB_MAX * HS_MIB) {
        memcpy(HS_VECTOR_INSERT(HS_WORLD, kept, kept->count, size), bytes, size);
        if (hs_the_options.flags & (HS_TRIAL_EXPLAIN | HS_TRIAL_DEBUG))
            watch_lines(stream - 1, size);
    } else if (!streams) {
        hs_end_unrated(HS_UNRATED_OUTPUT_LIMIT, "the program wrote more than %d MiB of output",
                       OUTPUT_MIB_MAX);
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
