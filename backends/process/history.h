/* SPDX-License-Identifier: Apache-2.0 */
/* What a trial's history means for its verdict, under either engine. */
#pragma once

#include "backends/history/judge/judge.h"
#include "backends/search/trial.h"
#include "protocol/events/ledger.h"

enum {
    HS_TRIAL_HISTORY_BYTES_MAX = HS_LEDGER_BYTES_MAX
};

/* Reads the file that the guest wrote, as hs_read_file does. -ENOENT if it wrote none. */
typedef int hs_guest_file_reader(const char *path, char **ret, size_t *ret_size);

typedef struct hs_trial_history {
    const hs_judge *judge;
    const hs_ledger *ledger; /* NULL if there were no events */
    hs_guest_file_reader *read_file;
    uint64_t time_ms_max;
    bool explain;
} hs_trial_history;

/* Withdraws a pass unless the history is valid. Returns its report if it is invalid and explained. */
json_object *hs_trial_history_settle(const hs_trial_history *trial, hs_trial_result *result);
