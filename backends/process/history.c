/* SPDX-License-Identifier: Apache-2.0 */
/* Checks the operations that a guest sent, or the file that it wrote. */
#include "backends/process/history.h"

#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

/* Steps end a hard check at the same point on every host, as time would not. */
#define STEPS_MAX UINT64_C(10000000)
#define MEMORY_BYTES_MAX (256 * HS_MIB)

static json_object *check_file(const hs_trial_history *trial, const hs_judge *judge, const char *path,
                               hs_trial_result *result) {
    HS_AUTO_FREE char *text = NULL;
    size_t size = 0;
    int r = trial->read_file(hs_get_text(judge->rules, "path", ""), &text, &size);
    if (r == 0)
        return hs_judge_text(judge, text, size);
    if (r == -ENOENT)
        hs_trial_set_unrated(result, HS_UNRATED_HISTORY_UNKNOWN,
                             "the program did not write its history to %s", path);
    else if (r == -EFBIG)
        hs_trial_set_unrated(result, HS_UNRATED_DEGRADED, "the history in %s is over the limit of %d MiB",
                             path, HS_TRIAL_HISTORY_BYTES_MAX >> 20);
    else
        hs_trial_set_unrated(result, HS_UNRATED_DEGRADED, "read the history in %s: %s", path, strerror(-r));
    return NULL;
}

static json_object *check_events(const hs_ledger *ledger, const hs_judge *judge, hs_trial_result *result) {
    if (ledger && ledger->operations)
        return hs_judge_text(judge, ledger->operations, ledger->operations_size);
    hs_trial_set_unrated(result, HS_UNRATED_HISTORY_UNKNOWN,
                         "the program sent no operation, so there is no history to check");
    return NULL;
}

static void take_verdict(json_object *report, hs_trial_result *result) {
    const char *verdict = hs_get_text(report, "verdict", ""), *message = hs_get_text(report, "message", "");
    if (hs_text_is(verdict, "invalid")) {
        HS_AUTO_FREE char *identity = hs_format("history:%s", hs_get_text(report, "reason", ""));
        HS_AUTO_FREE char *sentence = hs_format("the history is invalid: %s", message);
        result->verdict = HS_VERDICT_VIOLATION;
        hs_text_copy(result->identity, sizeof result->identity, identity);
        hs_text_copy(result->message, sizeof result->message, sentence);
    } else if (hs_text_is(verdict, "unknown")) {
        hs_trial_set_unrated(result, HS_UNRATED_HISTORY_UNKNOWN, "the history has no verdict: %s", message);
    } else if (!hs_text_is(verdict, "valid")) {
        hs_trial_set_unrated(result, HS_UNRATED_DEGRADED, "the history is malformed: %s", message);
    }
}

json_object *hs_trial_history_settle(const hs_trial_history *trial, hs_trial_result *result) {
    if (!trial->judge->rules || result->verdict != HS_VERDICT_PASS)
        return NULL;
    hs_judge judge = *trial->judge;
    judge.explain = trial->explain;
    judge.needs_success = true;
    judge.threads = 1;
    judge.steps_max = STEPS_MAX;
    judge.memory_bytes_max = MEMORY_BYTES_MAX;
    judge.time_ms_max = HS_MAX(trial->time_ms_max, 1);

    const char *path = hs_get_text(judge.rules, "file", NULL);
    HS_AUTO_VALUE json_object *report =
        path ? check_file(trial, &judge, path, result) : check_events(trial->ledger, &judge, result);
    if (!report)
        return NULL;
    take_verdict(report, result);
    hs_set_text(report, "name", path);
    hs_set_u64(report, "elapsed_ms", 0); /* a failure is the same each time */
    return trial->explain && result->verdict == HS_VERDICT_VIOLATION ? HS_TAKE(report) : NULL;
}
