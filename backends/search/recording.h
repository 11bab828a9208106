/* SPDX-License-Identifier: Apache-2.0 */
/* What a bundle says of its failure, as a trial to run and the result to expect. */
#pragma once

#include "backends/search/facts.h"

typedef struct hs_recording {
    hs_bundle *bundle;
    const char *identity; /* NULL in the original's bundles */
    uint64_t rules_version;
    uint64_t trace_hash;      /* 0 if it has none */
    hs_trial_request request; /* cold and explained */
} hs_recording;

/* recording starts zeroed, and needs hs_recording_done whatever the result. */
int hs_recording_load(hs_recording *recording, const hs_run *run, const char *text, hs_error *err);
void hs_recording_done(hs_recording *recording);

/* What differs since it was made. detail is that of an explained trial, or NULL. */
hs_changes hs_recording_changes(const hs_recording *recording, hs_run *run, json_object *detail);

/* Whether an explained trial gave the recorded failure. With no identity, the backend decides, or any will
 * do. */
bool hs_recording_recurs(const hs_recording *recording, hs_backend *backend, const hs_trial_result *result);
