/* SPDX-License-Identifier: Apache-2.0 */
/* From a history's text to its report, by a job's rules (protocol/job/history.h). It may load the user's
 * model, so it belongs in an executor. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/base/value.h"

typedef struct hs_judge {
    json_object *rules; /* borrowed */
    const struct hs_history_model *own_model;

    bool needs_success; /* no history is valid without an ok, not even where Knossos calls it so */

    /* For the caller to set, as in hs_history_options. */
    bool explain;
    unsigned threads;
    uint64_t time_ms_max, steps_max, memory_bytes_max;
} hs_judge;

int hs_judge_init(hs_judge *judge, json_object *rules, hs_error *err);

/* A new report, as docs/history.md describes it, less its name. text has a NUL after its last byte. */
json_object *hs_judge_text(const hs_judge *judge, const char *text, size_t size);
