/* SPDX-License-Identifier: Apache-2.0 */
/* Keeps the guest's output in the world, where a trial costs no system call to make it. */
#include "backends/process/native/kernel/output.h"

#include <stdio.h>
#include <xxhash.h>

#include "backends/process/native/kernel/ending.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"

enum {
    OUTPUT_MIB_MAX = 16,
    REPORTED_BYTES = 4096
};

static const char *const markers[] = {"HAIRSPRING_VIOLATION", "ANTHILL_VIOLATION"};

void hs_output_write(int stream, const void *bytes, size_t size) {
    if (size == 0)
        return;
    hs_world_trace(XXH3_64bits_withSeed(bytes, size, (uint64_t)stream));
    bool streams = hs_the_options.flags & HS_TRIAL_STREAM;
    if (streams)
        (void)hs_write_full(stream, bytes, size);

    __auto_type kept = &hs_the_world->output->streams[stream - 1];
    if (kept->count + size <= OUTPUT_MIB_MAX * HS_MIB)
        memcpy(HS_VECTOR_INSERT(HS_WORLD, kept, kept->count, size), bytes, size);
    else if (!streams)
        hs_end_unrated(HS_UNRATED_OUTPUT_LIMIT, "the program wrote more than %d MiB of output",
                       OUTPUT_MIB_MAX);
}

static const char *skip_blanks(const char *text, const char *end) {
    while (text < end && (*text == ' ' || *text == '\t'))
        text++;
    return text;
}

static bool read_marker(const char *line, const char *end, char *reason, size_t size) {
    line = skip_blanks(line, end);
    for (size_t i = 0; i < HS_COUNT(markers); i++) {
        size_t length = strlen(markers[i]);
        if ((size_t)(end - line) < length || memcmp(line, markers[i], length) != 0)
            continue;
        const char *colon = memchr(line, ':', (size_t)(end - line));
        const char *text = colon ? skip_blanks(colon + 1, end) : end;
        snprintf(reason, size, "%.*s", (int)(end - text) - (end > text && end[-1] == '\r'), text);
        return true;
    }
    return false;
}

bool hs_output_find_violation(char *reason, size_t size) {
    for (int i = 0; i < 2; i++) {
        const char *text = hs_the_world->output->streams[i].items;
        size_t count = hs_the_world->output->streams[i].count;
        for (size_t start = 0; start < count;) {
            const char *end = memchr(text + start, '\n', count - start) ?: text + count;
            if (read_marker(text + start, end, reason, size))
                return true;
            start = (size_t)(end - text) + 1;
        }
    }
    return false;
}

void hs_output_report(json_object *detail) {
    for (int i = 0; i < 2; i++) {
        const char *text = hs_the_world->output->streams[i].items ?: "";
        size_t count = hs_the_world->output->streams[i].count, shown = HS_MIN(count, REPORTED_BYTES);
        hs_set(detail, i == 0 ? "stdout" : "stderr", hs_new_bytes(text + count - shown, shown));
    }
}
