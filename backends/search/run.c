/* SPDX-License-Identifier: Apache-2.0 */
/* A job's outcome and clock, and its messages to the daemon and the keeper. */
#include "backends/search/run.h"

#include <stdarg.h>
#include <stdio.h>

#include "protocol/base/alloc.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"
#include "protocol/base/frame.h"
#include "protocol/base/text.h"
#include "protocol/events/digest.h"
#include "protocol/job/rows.h"

enum {
    PROGRESS_INTERVAL_MS = 100,
    SENTENCE_BYTES_MAX = 2048,
    PATHS_ASKED_MAX = 256,
    FURTHER_BUNDLE_BYTES_MAX = 64 << 10, /* once an outcome has proved too large */
    ROWS_BYTES_ENOUGH = 128 << 10,
};

void hs_run_init(hs_run *run, int daemon_fd, int keeper_fd, json_object *sandbox) {
    *run = (hs_run){
        .outcome = hs_new_object(),
        .progress.phase = "preparing",
        .daemon_fd = daemon_fd,
        .keeper_fd = keeper_fd,
        .debugger_fd = -1,
        .start_ms = hs_clock_monotonic_ms(),
    };
    hs_set_text(run->outcome, "status", "passed");
    hs_set(run->outcome, "error", NULL);
    hs_set(run->outcome, "error_code", NULL);
    hs_set(run->outcome, "warnings", hs_new_array());
    hs_set(run->outcome, "backend", NULL);
    hs_set(run->outcome, "sandbox", json_object_get(sandbox));
    hs_set(run->outcome, "failure", NULL);
}

static void settle_status(hs_run *run) {
    HS_AUTO_FREE char *error = hs_text_clean(run->error.message, strlen(run->error.message), HS_TEXT_BLOCK);
    if (run->cancelled) {
        hs_set_text(run->outcome, "status", "cancelled");
        hs_set(run->outcome, "error", NULL);
    } else if (run->error.code != 0 && hs_get(run->outcome, "failure")) {
        hs_run_warn(run, "the run ended early: %s", error);
    } else if (run->error.code != 0) {
        hs_set_text(run->outcome, "status", "error");
        hs_set_text(run->outcome, "error", error);
        if (run->error.code == -EOPNOTSUPP)
            hs_set_text(run->outcome, "error_code", "host_unsuitable");
    }
}

/* An executor's detail can fill a frame by itself. The verdict and the bundle must still arrive. */
static void drop_detail(json_object *failure) {
    hs_set(failure, "steps", hs_new_array());
    hs_set(failure, "stack", NULL);
    json_object_object_del(failure, "story");
    hs_set(failure, "threads", hs_new_array());
    hs_set_text(failure, "stdout", "");
    hs_set_text(failure, "stderr", "");
    hs_push(hs_set(failure, "notes", hs_new_array()), hs_new_text("the trace is too large to show"));
}

static void drop_huge_bundle(json_object *failure) {
    if (strlen(hs_get_text(failure, "bundle", "")) <= FURTHER_BUNDLE_BYTES_MAX)
        return;
    hs_set(failure, "bundle", NULL);
    hs_set(failure, "bundle_hash", NULL);
    hs_push(hs_get(failure, "notes"), hs_new_text("a sweep of this seed alone has room for its bundle"));
}

int hs_run_finish(hs_run *run, hs_error *err) {
    settle_status(run);
    arrfree(run->rows);
    hs_set_u64(run->outcome, "elapsed_ms", hs_clock_monotonic_ms() - run->start_ms);
    HS_AUTO_VALUE json_object *message = hs_new_object();
    hs_set_text(message, "type", "outcome");
    json_object *failure = hs_get(hs_set(message, "outcome", HS_TAKE(run->outcome)), "failure");
    int r = hs_frame_send(run->daemon_fd, message, err);
    if (r != -EMSGSIZE || !failure)
        return r;
    json_object *more = hs_get(hs_get(message, "outcome"), "more_failures");
    for (size_t i = hs_value_length(more); i-- > 0 && r == -EMSGSIZE;) {
        drop_detail(json_object_array_get_idx(more, i));
        r = hs_frame_send(run->daemon_fd, message, err);
    }
    if (r != -EMSGSIZE)
        return r;
    drop_detail(failure);
    HS_VALUE_FOREACH(other, more)
        drop_huge_bundle(other);
    return hs_frame_send(run->daemon_fd, message, err);
}

void hs_run_abort(hs_run *run, const hs_error *err) {
    if (run->error.code == 0)
        run->error = *err;
}

uint64_t hs_run_now_ms(const hs_run *run) {
    return hs_clock_monotonic_ms() - run->start_ms - run->blocked_ms;
}

/* Capped at a century or so, which keeps sums of times from wrapping. */
static uint64_t to_ms(uint64_t seconds) {
    return HS_MIN(seconds, UINT32_MAX) * 1000;
}

uint64_t hs_run_deadline_ms(const hs_run *run, uint64_t seconds) {
    return hs_run_now_ms(run) + to_ms(seconds);
}

uint64_t hs_run_timeout_ms(const hs_run *run) {
    return to_ms(run->job->target->trial_timeout_secs);
}

static json_object *new_sentence(const char *format, va_list args) {
    char text[SENTENCE_BYTES_MAX];
    vsnprintf(text, sizeof text, format, args);
    HS_AUTO_FREE char *line = hs_text_line(text);
    return hs_new_text(line);
}

void hs_run_set_failed(hs_run *run, json_object *failure) {
    hs_set_text(run->outcome, "status", "failed");
    hs_set(run->outcome, "error", NULL);
    hs_set(run->outcome, "failure", failure);
}

void hs_run_set_inconclusive(hs_run *run, const char *format, ...) {
    hs_set_text(run->outcome, "status", "inconclusive");
    va_list args;
    va_start(args, format);
    hs_set(run->outcome, "error", new_sentence(format, args));
    va_end(args);
}

bool hs_run_has_status(const hs_run *run, const char *status) {
    return hs_text_is(hs_get_text(run->outcome, "status", NULL), status);
}

void hs_run_warn(hs_run *run, const char *format, ...) {
    va_list args;
    va_start(args, format);
    hs_push(hs_get(run->outcome, "warnings"), new_sentence(format, args));
    va_end(args);
}

void hs_run_pass_on_remark(hs_run *run) {
    const hs_backend_ops *ops = run->backend->ops;
    HS_AUTO_FREE char *warning = ops->word_remark ? ops->word_remark(run->remark) : NULL;
    if (warning)
        hs_run_warn(run, "%s", warning);
}

void hs_run_send(hs_run *run, const char *type, json_object *message) {
    hs_set_text(message, "type", type);
    hs_error ignored;
    if (hs_frame_send(run->daemon_fd, message, &ignored) < 0)
        run->cancelled = true;
    json_object_put(message);
}

static void send_patiently(hs_run *run, const char *type, json_object *message) {
    uint64_t before_ms = hs_clock_monotonic_ms();
    hs_run_send(run, type, message);
    run->blocked_ms += hs_clock_monotonic_ms() - before_ms;
}

void hs_run_send_output(hs_run *run, int stream, const char *bytes, size_t size) {
    json_object *message = hs_new_object();
    hs_set_u64(message, "stream", (uint64_t)stream);
    hs_set(message, "bytes", hs_new_bytes(bytes, size));
    send_patiently(run, "output", message);
}

void hs_run_send_failure(hs_run *run, json_object *failure) {
    json_object *message = hs_new_object();
    hs_set(message, "failure", failure);
    hs_set_text(message, "type", "failure");
    HS_AUTO_ARRAY uint8_t *frame = NULL;
    if (hs_frame_encode(message, &frame, &(hs_error){0}) < 0)
        drop_detail(failure);
    send_patiently(run, "failure", message);
}

void hs_run_keep_trial(hs_run *run, uint64_t seq, uint64_t seed, const hs_trial_result *result,
                       const char *marks) {
    hs_events_head head = {0};
    (void)hs_events_decode_head(&(hs_bytes){(const char *)result->properties, arrlenu(result->properties)},
                                &head);
    hs_row row = {
        .seq = seq,
        .seed = seed,
        .steps = result->steps,
        .trace_hash = result->trace_hash,
        .schedule_hash = result->schedule_hash,
        .work = head.work,
        .flaws =
            (head.is_degraded ? HS_FLAW_DEGRADED : 0) | (head.lacks_report ? HS_FLAW_REPORT_MISSING : 0) |
            (head.is_perturbing ? HS_FLAW_PERTURBING : 0) | (result->is_unverified ? HS_FLAW_UNVERIFIED : 0),
        .exit_code = result->facts.has_exited ? result->facts.exit_code : UINT64_MAX,
        .signal = result->facts.signal,
        .syscalls = result->facts.syscalls,
        .elapsed_ms = result->facts.elapsed_ms,
        .verdict = hs_verdict_name(result->verdict),
        .reason = hs_unrated_name(result->unrated) ?: "",
        .identity = result->identity,
        .message = result->message,
        .marks = marks,
    };
    hs_row_pack(&row, &run->rows);
    if (arrlenu(run->rows) >= ROWS_BYTES_ENOUGH)
        hs_run_send_trials(run);
}

void hs_run_send_trials(hs_run *run) {
    if (arrlenu(run->rows) == 0)
        return;
    json_object *message = hs_new_object();
    hs_set(message, "rows", hs_new_bytes(run->rows, arrlenu(run->rows)));
    HS_CLEAR(run->rows);
    send_patiently(run, "trials", message);
}

static json_object *new_progress(hs_run *run, uint64_t more_trials, uint64_t more_steps) {
    run->progress_sent_ms = hs_run_now_ms(run);
    bool searching = hs_text_is(run->progress.phase, "searching") ||
                     hs_text_is(run->progress.phase, "sweeping") ||
                     hs_text_is(run->progress.phase, "calibrating");
    json_object *message = hs_new_object();
    hs_set_text(message, "phase", run->progress.phase);
    hs_set_u64(message, "trials", run->progress.trials + (searching ? more_trials : 0));
    hs_set_u64(message, "steps", run->progress.steps + (searching ? more_steps : 0));
    hs_set_u64(message, "distinct", run->progress.distinct);
    if (run->job->mode == HS_JOB_SEARCH && run->backend && run->backend->ops->count_states)
        hs_set_u64(message, "distinct_states", run->backend->ops->count_states(run->backend));
    if (run->job->mode == HS_JOB_CHECK) {
        hs_set_u64(message, "distinct_states", run->progress.states);
        hs_set_u64(message, "depth", run->progress.depth);
    }
    if (run->progress.found)
        hs_set(message, "found", json_object_get(run->progress.found));
    if (run->job->mode == HS_JOB_CHECK && run->backend && run->backend->ops->exhaust)
        hs_set_u64(message, "executions", run->progress.executions);
    hs_set_u64(message, "elapsed_ms", run->progress_sent_ms);
    return message;
}

void hs_run_send_progress(hs_run *run, uint64_t more_trials, uint64_t more_steps) {
    if (hs_run_now_ms(run) >= run->progress_sent_ms + PROGRESS_INTERVAL_MS && run->job->mode != HS_JOB_EXEC)
        hs_run_send(run, "progress", new_progress(run, more_trials, more_steps));
}

void hs_run_send_waiting(hs_run *run, const char *why) {
    json_object *message = new_progress(run, 0, 0);
    hs_set_text(message, "phase", HS_PHASE_WAITING);
    hs_set_text(message, "message", why);
    hs_run_send(run, "progress", message);
}

static json_object *receive(hs_run *run) {
    json_object *message = NULL;
    hs_error ignored;
    if (hs_frame_receive(run->daemon_fd, &message, &ignored) <= 0 ||
        hs_text_is(hs_get_text(message, "type", NULL), "cancel"))
        run->cancelled = true;
    run->has_news |= hs_text_is(hs_get_text(message, "type", NULL), "news");
    return message;
}

void hs_run_hear_daemon(hs_run *run) {
    json_object_put(receive(run));
}

json_object *hs_run_await(hs_run *run, const char *type) {
    while (!run->cancelled) {
        HS_AUTO_VALUE json_object *message = receive(run);
        if (hs_text_is(hs_get_text(message, "type", NULL), type))
            return HS_TAKE(message);
    }
    return NULL;
}

/* NULL, with the run aborted, if the keeper has gone. */
static json_object *ask_keeper(hs_run *run, const char *ask, json_object *paths) {
    HS_AUTO_VALUE json_object *request = hs_new_object();
    hs_set_text(request, "ask", ask);
    if (paths)
        hs_set(request, "paths", paths);
    json_object *reply = NULL;
    hs_error err;
    if (hs_frame_send(run->keeper_fd, request, &err) < 0 ||
        hs_frame_receive(run->keeper_fd, &reply, &err) <= 0) {
        hs_error_format(&err, -EPIPE, false, "the sandbox's keeper stopped answering");
        hs_run_abort(run, &err);
    }
    return reply;
}

hs_limit_counts hs_run_ask_limits(hs_run *run) {
    HS_AUTO_VALUE json_object *reply = ask_keeper(run, "limits", NULL);
    return (hs_limit_counts){
        .oom_kills = hs_get_u64(reply, "oom_kills", 0),
        .pids_refusals = hs_get_u64(reply, "pids_refusals", 0),
    };
}

json_object *hs_run_ask_hidden(hs_run *run, json_object *paths) {
    size_t count = hs_value_length(paths);
    if (count == 0)
        return hs_new_array();
    json_object *latest = hs_new_array();
    for (size_t i = count - HS_MIN(count, PATHS_ASKED_MAX); i < count; i++)
        hs_push(latest, hs_new_text(hs_value_text(json_object_array_get_idx(paths, i)) ?: ""));
    HS_AUTO_VALUE json_object *reply = ask_keeper(run, "exists", latest);
    return json_object_get(hs_get(reply, "paths")) ?: hs_new_array();
}

json_object *hs_run_ask_name(hs_run *run, const char *path) {
    json_object *paths = hs_new_array();
    hs_push(paths, hs_new_text(path));
    HS_AUTO_VALUE json_object *reply = ask_keeper(run, "name", paths);
    return json_object_get(hs_get(reply, "name"));
}
