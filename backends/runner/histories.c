/* SPDX-License-Identifier: Apache-2.0 */
/* One executor checks the histories in turn, and appends a frame to a memory file for each: {report}, and at
 * the end {error}, which is usually nil. It stops early once its reports are large or its time is up, and so
 * does the job if it dies: the client asks again for the rest. */
#include "backends/runner/histories.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/history/judge/judge.h"
#include "backends/search/capture.h"
#include "backends/sim/image.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"
#include "protocol/base/fd.h"
#include "protocol/base/frame.h"
#include "protocol/base/text.h"
#include "protocol/job/history.h"

enum {
    EXECUTOR_FD = 3,
    REPORTS_BYTES_ENOUGH = 1 << 20, /* far fewer values than a frame may hold */
    FRAMES_BYTES_MAX = 2 * REPORTS_BYTES_ENOUGH,
    OVERRUN_SECS = 2, /* for a model that never returns */
    READ_BYTES = 4096,
    WATCH_MS = 250,
};

int hs_histories_prepare(hs_job *job, hs_error *err) {
    if (job->mode != HS_JOB_HISTORY)
        job->history_rules = hs_history_new_rules(job->target);
    if (job->history_rules && job->target->history_file) {
        HS_AUTO_FREE char *cwd = hs_job_cwd(job);
        HS_AUTO_FREE char *path = hs_job_path(&(hs_job){.project = cwd}, job->target->history_file);
        hs_set_text(job->history_rules, "path", path);
    }
    const char *model = hs_get_text(job->history_rules, "model", NULL);
    if (!model || hs_history_model_is_builtin(model))
        return 0;

    hs_target of_model = *job->target;
    hs_job for_model = *job;
    of_model.sim = (char *)model;
    for_model.target = &of_model;
    HS_CLEANUP(hs_image_done) hs_image image = {0};
    int r = hs_image_init(&image, &for_model, err);
    if (r < 0)
        return r;
    hs_set_text(job->history_rules, "model_sha256", image.digest.hex);
    if (image.path)
        hs_set_text(job->history_rules, "model_path", image.path);
    else
        hs_set(job->history_rules, "model_bytes", hs_new_bytes(image.bytes, image.size));
    return 0;
}

static json_object *judge_one(const hs_judge *judge, json_object *history) {
    json_object *bytes = hs_get(history, "bytes");
    if (bytes)
        return hs_judge_text(judge, json_object_get_string(bytes), (size_t)json_object_get_string_len(bytes));
    HS_AUTO_FREE char *text = NULL;
    size_t size;
    hs_error err;
    if (hs_read_file(hs_get_text(history, "path", ""), HS_HISTORY_BYTES_MAX, &text, &size, &err) < 0)
        return hs_history_new_report(judge->rules, "error", "input", err.message);
    return hs_judge_text(judge, text, size);
}

/* Takes value, and returns the size of the frame. */
static size_t tell(const char *key, json_object *value) {
    HS_AUTO_VALUE json_object *message = hs_new_object();
    HS_AUTO_ARRAY uint8_t *frame = NULL;
    hs_set(message, key, value);
    if (hs_frame_encode(message, &frame, &(hs_error){0}) < 0 ||
        hs_write_full(EXECUTOR_FD, frame, arrlenu(frame)) < 0)
        _exit(EXIT_FAILURE);
    return arrlenu(frame);
}

HS_NORETURN static void serve(const hs_job *job) {
    hs_judge judge;
    hs_error err;
    if (hs_judge_init(&judge, job->history_rules, &err) < 0) {
        (void)tell("error", hs_new_text(err.message));
        _exit(EXIT_SUCCESS);
    }
    judge.explain = hs_get_bool(job->history_rules, "explain");
    judge.time_ms_max = job->target->budget.wall_secs * 1000;
    judge.memory_bytes_max = job->target->memory_max / 2;
    judge.steps_max = hs_get_u64(job->history_rules, "max_steps", 0);
    judge.threads = (unsigned)job->jobs;

    uint64_t last_start_ms = hs_clock_monotonic_ms() + judge.time_ms_max;
    size_t sent = 0;
    HS_VALUE_FOREACH(history, job->histories) {
        json_object *report = judge_one(&judge, history);
        hs_history_pack(report);
        sent += tell("report", report);
        if (sent >= REPORTS_BYTES_ENOUGH || hs_clock_monotonic_ms() >= last_start_ms)
            break;
    }
    (void)tell("error", NULL);
    _exit(EXIT_SUCCESS);
}

typedef struct checker {
    hs_run *run;
    json_object *reports; /* the outcome's */
    hs_confined *process;
    int frames, errors;
    hs_capture complaints;
    bool timed_out;
} checker;

static void checker_done(checker *self) {
    hs_closep(&self->frames);
    hs_closep(&self->errors);
}

static int start(checker *self, hs_error *err) {
    int pipe_ends[2];
    self->frames = memfd_create("reports", MFD_CLOEXEC);
    if (self->frames < 0 || pipe2(pipe_ends, O_CLOEXEC) < 0)
        return hs_error_set(err, -errno, "connect to an executor");
    self->errors = pipe_ends[0];
    HS_AUTO_CLOSE int their_errors = pipe_ends[1];
    (void)fcntl(self->errors, F_SETFL, O_NONBLOCK);

    const int fds[] = {-1, -1, their_errors, [EXECUTOR_FD] = self->frames};
    int r = hs_confine_fork(&(hs_confine_options){HS_PROFILE_SIM, fds, HS_COUNT(fds)}, &self->process, err);
    if (r == 0)
        serve(self->run->job);
    return r;
}

static size_t size_of_frames(const checker *self) {
    struct stat status;
    return fstat(self->frames, &status) < 0 ? 0 : HS_MIN((size_t)status.st_size, FRAMES_BYTES_MAX);
}

/* Takes report, which is of the next history. */
static void add_report(checker *self, json_object *report) {
    json_object *history =
        json_object_array_get_idx(self->run->job->histories, hs_value_length(self->reports));
    hs_set_text(hs_push(self->reports, report), "name", hs_get_text(history, "name", NULL));
}

static bool has_all(const checker *self) {
    return hs_value_length(self->reports) == hs_value_length(self->run->job->histories);
}

/* Returns whether the executor came to an end of its own. */
static bool read_frames(checker *self) {
    size_t size = size_of_frames(self);
    HS_AUTO_FREE uint8_t *bytes = hs_realloc(NULL, size + 1);
    if (pread(self->frames, bytes, size, 0) != (ssize_t)size)
        return false;
    for (size_t at = 0; !has_all(self);) {
        HS_AUTO_VALUE json_object *message = NULL;
        hs_error err;
        int taken = hs_frame_decode(bytes + at, size - at, &message, &err);
        if (taken <= 0)
            return false;
        at += (size_t)taken;
        if (hs_get_text(message, "error", NULL)) {
            (void)hs_error_say(&err, -EINVAL, "%s", hs_get_text(message, "error", ""));
            hs_run_abort(self->run, &err);
        }
        if (!hs_get_object(message, "report"))
            return hs_value_length(self->reports) > 0;
        add_report(self, json_object_get(hs_get(message, "report")));
    }
    return true;
}

static bool hear_complaints(checker *self) {
    char bytes[READ_BYTES];
    ssize_t size = read(self->errors, bytes, sizeof bytes);
    if (size == 0)
        hs_closep(&self->errors);
    if (size > 0)
        hs_capture_add(&self->complaints, bytes, (size_t)size);
    return size > 0;
}

/* Each report renews the deadline. */
static void await_end(checker *self) {
    hs_run *run = self->run;
    size_t seen = 0;
    for (uint64_t deadline_ms = 0; !hs_run_halted(run) && !self->timed_out;) {
        struct pollfd watches[] = {
            {hs_confined_fd(self->process), POLLIN}, {self->errors, POLLIN}, {run->daemon_fd, POLLIN}};
        (void)poll(watches, HS_COUNT(watches), WATCH_MS);
        if (watches[0].revents)
            return;
        if (watches[1].revents)
            (void)hear_complaints(self);
        if (watches[2].revents)
            hs_run_hear_daemon(run);
        size_t size = size_of_frames(self);
        if (size > seen || deadline_ms == 0)
            deadline_ms = hs_run_deadline_ms(run, run->job->target->budget.wall_secs + OVERRUN_SECS);
        seen = HS_MAX(seen, size);
        self->timed_out = hs_run_now_ms(run) >= deadline_ms;
    }
}

/* The report of the history that the executor was at. */
static json_object *report_casualty(checker *self, int status) {
    const hs_job *job = self->run->job;
    if (hs_run_ask_limits(self->run).oom_kills > 0) {
        HS_AUTO_FREE char *message =
            hs_format("the check reached the memory limit of %" PRIu64 " MiB (memory_max)",
                      job->target->memory_max / HS_MIB);
        return hs_history_new_report(job->history_rules, "unknown", "memory", message);
    }
    if (self->timed_out)
        return hs_history_new_report(job->history_rules, "unknown", "time",
                                     "the check overran its time budget, and was stopped");
    while (hear_complaints(self))
        continue;
    HS_AUTO_FREE char *said = hs_capture_text(&self->complaints), *last_words = hs_last_line(said);
    HS_AUTO_FREE char *message = hs_format(
        "the check %s %d%s%.400s", WIFSIGNALED(status) ? "died of signal" : "exited with status",
        WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status), *last_words ? ": " : "", last_words);
    return hs_history_new_report(job->history_rules, "error", "crash", message);
}

static const char *first_message(json_object *reports, const char *verdict) {
    HS_VALUE_FOREACH(report, reports)
        if (hs_text_is(hs_get_text(report, "verdict", NULL), verdict))
            return hs_get_text(report, "message", "");
    return NULL;
}

static void settle_status(hs_run *run, json_object *reports) {
    const char *error = first_message(reports, "error"), *unknown = first_message(reports, "unknown");
    if (error) {
        hs_set_text(run->outcome, "status", "error");
        hs_set_text(run->outcome, "error", error);
    } else if (first_message(reports, "invalid")) {
        hs_run_set_failed(run, NULL);
    } else if (unknown) {
        hs_run_set_inconclusive(run, "%s", unknown);
    }
}

void hs_histories_check(hs_run *run) {
    HS_CLEANUP(checker_done) checker self = {.run = run, .frames = -1, .errors = -1};
    self.reports = hs_set(run->outcome, "histories", hs_new_array());
    hs_error err;
    if (start(&self, &err) < 0) {
        hs_run_abort(run, &err);
        return;
    }
    await_end(&self);
    int status = hs_confined_end(self.process);
    if (!read_frames(&self) && !hs_run_halted(run))
        add_report(&self, report_casualty(&self, status));
    settle_status(run, self.reports);
}
