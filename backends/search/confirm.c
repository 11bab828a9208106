/* SPDX-License-Identifier: Apache-2.0 */
/* A check fails only on evidence against the failure. A miss that a changed program or host could explain, or
 * a trial that was not rated, leaves it inconclusive. */
#include "backends/search/confirm.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "backends/search/crew.h"
#include "backends/search/recording.h"
#include "backends/search/replay.h"
#include "protocol/base/clock.h"
#include "protocol/base/text.h"

enum {
    DETAIL_BYTES_MAX = 1024,
    CHANGES_KEPT_MAX = 8,
};

/* A check takes the last of these that any of its runs had. */
typedef enum mark {
    MARK_SKIPPED,
    MARK_PASS,
    MARK_INCONCLUSIVE,
    MARK_FAIL,
    MARK_COUNT,
} mark;

typedef struct check {
    uint64_t started_at;
    uint64_t counts[MARK_COUNT];
    mark worst;
    char detail[DETAIL_BYTES_MAX]; /* of the first run with that mark */
} check;

typedef struct confirmation {
    hs_run *run;
    hs_recording recorded;
    hs_changes changes;
    hs_crew *crew;
    hs_patience patience;
    check current;
    hs_trial_result first; /* of the current check's runs, that gave the recorded failure */
    hs_trial_result latest;
} confirmation;

static void begin(confirmation *self) {
    self->current = (check){.started_at = hs_clock_epoch_ms()};
    hs_trial_result_reset(&self->first);
}

static HS_PRINTF(3, 4) void note(confirmation *self, mark given, const char *format, ...) {
    check *current = &self->current;
    current->counts[given]++;
    if (given <= current->worst && *current->detail)
        return;
    current->worst = given;
    char text[2 * DETAIL_BYTES_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    hs_text_copy(current->detail, sizeof current->detail, text);
}

static json_object *new_environment(const confirmation *self) {
    json_object *environment = hs_new_object();
    hs_set_bool(environment, "changed", self->changes.environment);
    hs_set_bool(environment, "program_changed", self->changes.program);
    json_object *changes = hs_set(environment, "changes", hs_new_array());
    HS_VALUE_FOREACH(sentence, self->changes.sentences)
        if (sentence_index < CHANGES_KEPT_MAX)
            hs_push(changes, json_object_get(sentence));
    return environment;
}

static void end(confirmation *self, const char *kind) {
    static const char *const statuses[] = {"skipped", "pass", "inconclusive", "fail"};
    const check *current = &self->current;
    json_object *row = hs_push(hs_get(self->run->outcome, "checks"), hs_new_object());
    hs_set_text(row, "kind", kind);
    hs_set_text(row, "status", statuses[current->worst]);
    hs_set_u64(row, "started_at", current->started_at);
    hs_set_u64(row, "finished_at", hs_clock_epoch_ms());
    hs_set(row, "environment", self->run->job->is_control ? NULL : new_environment(self));

    json_object *counts = hs_set(row, "counts", hs_new_object());
    hs_set_u64(counts, "passed", current->counts[MARK_PASS]);
    hs_set_u64(counts, "failed", current->counts[MARK_FAIL]);
    hs_set_u64(counts, "inconclusive", current->counts[MARK_INCONCLUSIVE]);
    json_object *artefacts = hs_set(row, "artefacts", hs_new_object());
    if (self->first.verdict == HS_VERDICT_VIOLATION) {
        hs_set_format(artefacts, "trace_hash", "%016" PRIx64, self->first.trace_hash);
        hs_set_format(artefacts, "schedule_hash", "%016" PRIx64, self->first.schedule_hash);
    }
    json_object *guest = hs_set(row, "guest", hs_new_object());
    hs_set_text(guest, "command", self->run->job->target->name);
    hs_set_text(guest, "detail", current->detail);
}

static bool has_changed(const confirmation *self) {
    return self->changes.program || self->changes.environment;
}

static void note_miss(confirmation *self) {
    const hs_trial_result *result = &self->latest;
    const char *what = result->verdict == HS_VERDICT_PASS ? "it did not fail" : "it failed in another way: ";
    if (result->verdict == HS_VERDICT_UNRATED)
        note(self, MARK_INCONCLUSIVE, "it could not be rated (%s): %s", hs_unrated_name(result->unrated),
             result->message);
    else if (has_changed(self))
        note(self, MARK_INCONCLUSIVE, "the %s has changed, and %s%s",
             self->changes.program ? "program" : "environment", what, result->message);
    else if (self->changes.program_unknown && !self->recorded.identity)
        note(self, MARK_INCONCLUSIVE, "the bundle does not record its program, and %s%s", what,
             result->message);
    else
        note(self, MARK_FAIL, "%s%s", what, result->message);
}

/* Runs the recorded choices. True if they gave the recorded failure; if not, the run has its mark. */
static bool recurs(confirmation *self, unsigned flags) {
    hs_run *run = self->run;
    if (hs_run_now_ms(run) >= self->patience.deadline_ms) {
        note(self, self->current.worst == MARK_SKIPPED ? MARK_SKIPPED : MARK_INCONCLUSIVE,
             "no time was left; --wall-secs allows more");
        return false;
    }
    hs_trial_request request = self->recorded.request;
    request.flags = flags | HS_TRIAL_EXPLAIN;
    if (!hs_crew_run_one(self->crew, &request, self->patience, &self->latest)) {
        note(self, MARK_INCONCLUSIVE, "time ran out; --wall-secs allows more");
        return false;
    }
    if (!self->changes.sentences)
        self->changes = hs_recording_changes(&self->recorded, run, self->latest.detail);
    if (hs_recording_recurs(&self->recorded, run->backend, &self->latest))
        return true;
    note_miss(self);
    return false;
}

/* The clock ends a hang, and at another point each time. */
static bool is_hang(const hs_trial_result *result) {
    return result->timed_out || hs_text_after(result->identity, "hang");
}

static bool agree_in(const confirmation *self, const char *key) {
    return json_object_equal(hs_get(self->first.detail, key), hs_get(self->latest.detail, key));
}

/* What the latest run did otherwise than the first, or NULL. */
static const char *find_difference(const confirmation *self, bool with_output) {
    const hs_trial_result *first = &self->first, *latest = &self->latest;
    if (!hs_text_is(first->identity, latest->identity))
        return "property";
    if (is_hang(first))
        return NULL;
    if (with_output && !(agree_in(self, "stdout") && agree_in(self, "stderr")))
        return "output";
    if (first->schedule_hash != latest->schedule_hash || first->steps != latest->steps)
        return "schedule";
    return first->trace_hash != latest->trace_hash ? "trace hash" : NULL;
}

static void rerun(confirmation *self) {
    if (!recurs(self, HS_TRIAL_COLD))
        return;
    bool is_first = self->first.verdict != HS_VERDICT_VIOLATION;
    const char *difference = is_first ? NULL : find_difference(self, true);
    uint64_t recorded = self->recorded.trace_hash;
    if (difference)
        note(self, MARK_FAIL, "two runs differ in their %s; `hairspringctl doctor` can show where they part",
             difference);
    else if (is_hang(&self->latest))
        note(self, MARK_PASS, "each run hangs");
    else if (recorded && recorded != self->latest.trace_hash && !has_changed(self))
        note(
            self, MARK_INCONCLUSIVE,
            "it fails, but not by the recorded course, so something that the bundle does not record has changed");
    else
        note(self, MARK_PASS, "the same property, output and schedule each time");
    if (is_first)
        hs_trial_result_swap(&self->first, &self->latest);
}

static void check_reruns(confirmation *self) {
    begin(self);
    for (uint64_t i = 0; i < self->run->job->reruns; i++)
        rerun(self);
    end(self, "same_seed_rerun");
}

static void check_replay(confirmation *self) {
    begin(self);
    if (self->changes.loader && !self->run->job->allow_environment_change) {
        note(
            self, MARK_INCONCLUSIVE,
            "the C library or the loader differs from the bundle's; --allow-environment-change accepts that");
    } else if (recurs(self, HS_TRIAL_COLD)) {
        note(self, MARK_PASS, "reproduced, %s",
             self->changes.program       ? "although the program has changed"
             : self->changes.environment ? "although the environment differs"
                                         : "and nothing that it records has changed");
        hs_trial_result_swap(&self->first, &self->latest);
    }
    end(self, "bundle_replay");
}

static void verify_by_engine(confirmation *self) {
    if (!recurs(self, HS_TRIAL_COLD | HS_TRIAL_VERIFY))
        return;
    json_object *verification = hs_get_object(self->latest.detail, "verification");
    if (!verification)
        note(self, MARK_INCONCLUSIVE, "the engine gave no verdict on its comparison");
    else
        note(self, hs_get_bool(verification, "matched") ? MARK_PASS : MARK_FAIL, "%s",
             hs_get_text(verification, "summary", ""));
}

/* A fresh executor's output starts with whatever a model prints as it is loaded. */
static void verify_by_comparison(confirmation *self) {
    static const unsigned ways[] = {HS_TRIAL_COLD | HS_TRIAL_EVENTS, 0 /* takes a snapshot */,
                                    0 /* starts from it */};
    if (!recurs(self, ways[0]))
        return;
    hs_trial_result_swap(&self->first, &self->latest);
    if (is_hang(&self->first)) {
        note(self, MARK_INCONCLUSIVE, "the clock ends a hang, so two runs cannot be compared in full");
        return;
    }
    for (size_t i = 0; i < HS_COUNT(ways) && recurs(self, ways[i]); i++) {
        bool is_cold = ways[i] & HS_TRIAL_COLD;
        const char *difference = find_difference(self, is_cold);
        if (!difference && (!agree_in(self, "steps") || (is_cold && !agree_in(self, "events"))))
            difference = "steps or events";
        if (difference)
            note(self, MARK_FAIL, "a %s process differs from the first in its %s",
                 is_cold ? "fresh" : "reused", difference);
        else
            note(self, MARK_PASS, "every step and event agrees, in fresh processes and in a reused one");
    }
}

static void check_strictly(confirmation *self) {
    begin(self);
    (self->run->backend->ops->can_verify ? verify_by_engine : verify_by_comparison)(self);
    end(self, "strict_verify");
}

/* A fix moves the code that the choices name, so following them proves little without the search that comes
 * after. */
static void check_control(confirmation *self) {
    hs_run *run = self->run;
    begin(self);
    hs_replay(run);
    uint64_t trials = hs_get_u64(run->outcome, "rated", 0);
    if (hs_run_has_status(run, "passed"))
        note(self, MARK_PASS, "it passes the recorded choices and %" PRIu64 " more trial%s", trials,
             hs_plural(trials));
    else if (hs_run_has_status(run, "failed"))
        note(self, MARK_FAIL, "it fails %s: %s",
             hs_get_bool(run->outcome, "same_failure") ? "too" : "in another way",
             hs_get_text(hs_get(run->outcome, "failure"), "message", ""));
    else
        note(self, MARK_INCONCLUSIVE, "%s", hs_get_text(run->outcome, "error", ""));
    hs_set(run->outcome, "failure", NULL);
    end(self, "fixed_control");
}

static int load(confirmation *self, hs_error *err) {
    const hs_run *run = self->run;
    if (hs_recording_load(&self->recorded, run, run->job->bundle, err) < 0)
        return err->code;
    if (hs_text_is(self->recorded.bundle->backend, run->backend->ops->name))
        return 0;
    return hs_error_say(err, -EINVAL, "the bundle was recorded by the %.64s backend, and %s runs on %s",
                        self->recorded.bundle->backend, run->job->target->name, run->backend->ops->name);
}

static void check_failure(confirmation *self) {
    hs_run *run = self->run;
    run->progress.phase = "confirming";
    self->crew = hs_crew_new(run, 1);
    self->patience =
        (hs_patience){hs_run_deadline_ms(run, run->job->target->budget.wall_secs), hs_run_timeout_ms(run)};
    check_reruns(self);
    check_replay(self);
    if (run->job->strict_verify)
        check_strictly(self);
    hs_crew_free(self->crew);
    hs_set(run->outcome, "changes", json_object_get(self->changes.sentences) ?: hs_new_array());
}

void hs_confirm(hs_run *run) {
    confirmation self = {.run = run};
    hs_set(run->outcome, "checks", hs_new_array());
    hs_error err;
    if (load(&self, &err) < 0)
        hs_run_abort(run, &err);
    else
        (run->job->is_control ? check_control : check_failure)(&self);
    hs_recording_done(&self.recorded);
    hs_changes_done(&self.changes);
    hs_trial_result_done(&self.first);
    hs_trial_result_done(&self.latest);
}
