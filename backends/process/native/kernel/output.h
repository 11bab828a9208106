/* SPDX-License-Identifier: Apache-2.0 */
/* What the guest writes to the trial's standard output and error. */
#pragma once

#include "backends/process/native/memory/arena.h"
#include "backends/search/trial.h"

struct hs_machine;

typedef struct hs_output {
    HS_VECTOR(char) streams[2];
    size_t line_starts[2];
    size_t first_boot_bytes; /* of standard output, once a process target has stopped */
    bool has_violation;      /* kept only in a cluster, or a trial that is explained or debugged */
} hs_output;

void hs_output_boot(void);

/* stream is 1 or 2. Past the limit, the trial ends as unrated. */
void hs_output_write(int stream, const void *bytes, size_t size);

/* The machine's program has gone, so its last lines are complete. Half an event is dropped if it was cut off.
 */
void hs_output_end_lines(struct hs_machine *machine, bool is_cut_off);

/* The trial is over, so a last line with no newline is complete. */
void hs_output_finish(void);

/* Finds the first line that starts with HAIRSPRING_VIOLATION, and names the failure after it. */
bool hs_output_find_violation(hs_trial_result *result);

/* Adds the end of each stream to a trial's detail. */
void hs_output_report(json_object *detail);
