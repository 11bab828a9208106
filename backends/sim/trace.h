/* SPDX-License-Identifier: Apache-2.0 */
/* The trace of the trial under way, kept in the trail so that it outlives a crash.
 *
 * The trail's words hold a tree. A record is its payload and then one word with its kind and the end of
 * its parent, which lies before it. A position is the end of a record, or 0, and the trail's length is
 * the current position. So a step is three stores, and a return to a snapshot is one. */
#pragma once

#include "backends/search/channel.h"

typedef enum hs_trace_kind {
    HS_TRACE_STEP,         /* an action's id */
    HS_TRACE_MISS,         /* the id of a recorded choice that did not apply */
    HS_TRACE_ACTION_LABEL, /* text for the step before it; a text directly follows its parent */
    HS_TRACE_STATE_LABEL,
} hs_trace_kind;

enum {
    HS_TRACE_STEP_WORDS = 2,
    HS_TRACE_KIND_BITS = 2,
    HS_TRACE_STEPS_MAX = 20000, /* what a bundle and a report hold with room to spare */
    HS_TRACE_LABEL_BYTES = 512,
};

/* Writes a child of the current position at `at`, moves there, and returns the new position. */
static inline uint32_t hs_trace_add(hs_trail *trail, uint32_t at, hs_trace_kind kind, uint64_t id) {
    trail->ids[at] = id;
    trail->ids[at + 1] = trail->length << HS_TRACE_KIND_BITS | kind;
    trail->length = at + HS_TRACE_STEP_WORDS;
    return at + HS_TRACE_STEP_WORDS;
}

/* Dropped once labels fill half the trail: the steps matter more. */
void hs_trace_add_label(hs_trail *trail, hs_trace_kind kind, const char *text);

/* Sets result's choices and choices_missed, and if explain its detail, from the path that ends at length.
 * The words are untrusted. Returns a hash of the path. */
uint64_t hs_trace_read(const uint64_t *words, size_t length, bool explain, hs_trial_result *result);
