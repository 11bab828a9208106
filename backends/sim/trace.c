/* SPDX-License-Identifier: Apache-2.0 */
/* Writes labels into the trail, and reads a path back out of it. */
#include "backends/sim/trace.h"

#include <inttypes.h>

#include "protocol/base/containers.h"
#include "protocol/base/rng.h"

typedef struct record {
    hs_trace_kind kind;
    const uint64_t *payload;
    size_t payload_words;
} record;

void hs_trace_add_label(hs_trail *trail, hs_trace_kind kind, const char *text) {
    uint64_t at = trail->length;
    if (at > HS_CHOICES_MAX / 2)
        return;
    size_t size = strlen(text) + 1;
    size_t words = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    memcpy((void *)&trail->ids[at], text, size);
    trail->ids[at + words] = at << HS_TRACE_KIND_BITS | kind;
    trail->length = at + words + 1;
}

/* Returns an array, last record first. */
static record *walk_back(const uint64_t *words, size_t end) {
    record *path = NULL;
    while (end >= HS_TRACE_STEP_WORDS) {
        hs_trace_kind kind = words[end - 1] & ((1 << HS_TRACE_KIND_BITS) - 1);
        uint64_t parent = words[end - 1] >> HS_TRACE_KIND_BITS;
        if (parent > end - HS_TRACE_STEP_WORDS)
            break;
        size_t start = kind >= HS_TRACE_ACTION_LABEL ? parent : end - HS_TRACE_STEP_WORDS;
        arrput(path, ((record){kind, words + start, end - 1 - start}));
        end = parent;
    }
    return path;
}

static void explain_record(const record *item, json_object *steps) {
    size_t count = hs_value_length(steps);
    if (item->kind == HS_TRACE_STEP) {
        json_object *step = hs_push(steps, hs_new_object());
        hs_set_format(step, "action_id", "%016" PRIx64, *item->payload);
        hs_set_format(step, "label", "action with id %016" PRIx64, *item->payload);
        hs_set_text(step, "state", "");
    } else if (item->kind != HS_TRACE_MISS && count > 0) {
        int size = (int)HS_MIN(item->payload_words * sizeof(uint64_t), HS_TRACE_LABEL_BYTES);
        hs_set_format(json_object_array_get_idx(steps, count - 1),
                      item->kind == HS_TRACE_ACTION_LABEL ? "label" : "state", "%.*s", size,
                      (const char *)item->payload);
    }
}

uint64_t hs_trace_read(const uint64_t *words, size_t length, bool explain, hs_trial_result *result) {
    json_object *steps = NULL;
    if (explain) {
        result->detail = result->detail ?: hs_new_object();
        steps = hs_set(result->detail, "steps", hs_new_array());
    }
    HS_CLEAR(result->choices);
    result->choices_missed = 0;

    uint64_t hash = 0;
    HS_AUTO_ARRAY record *path = walk_back(words, length);
    for (size_t i = arrlenu(path); i-- > 0;) {
        if (path[i].kind == HS_TRACE_STEP) {
            arrput(result->choices, ((hs_choice){.id = *path[i].payload, .class = HS_CHOICE_OPERATION}));
            hash = hs_fold(hash, *path[i].payload);
        }
        result->choices_missed += path[i].kind == HS_TRACE_MISS;
        if (explain)
            explain_record(&path[i], steps);
    }
    return hash;
}
