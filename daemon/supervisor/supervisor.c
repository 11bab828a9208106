/* SPDX-License-Identifier: Apache-2.0 */
/* The daemon's side of a sandbox: one keeper, a link to it and a link to the runner that it starts.
 *
 *   hs_supervisor_start   spawns the keeper and sends it the order
 *   on_keeper_message     `ready`: the job goes to the runner; `failed` and `ended` are kept for later
 *   on_runner_message     passes messages on; an outcome concludes
 *   settle                both links closed and no outcome yet: concludes with one that names the cause
 *   on_deadline           cancels a job that is overdue, and kills one that was cancelled
 *   conclude              the one call of the outcome handler; the keeper is told to clear up
 *
 * A sandbox is freed once it has concluded and its keeper has been reaped. */
#include "daemon/supervisor/supervisor.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/link/link.h"
#include "daemon/supervisor/delegation.h"
#include "daemon/supervisor/descriptors.h"
#include "daemon/supervisor/keeper_spawn.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"

enum {
    CANCEL_GRACE_SECS = 5,
    OVERRUN_GRACE_SECS = 10,
    OVERRUN_GRACE_TRIALS = 10,
    HOST_JOB_SECS = 30,
    COMPLAINTS_BYTES_MAX = 16 << 10,
};

struct hs_supervisor {
    struct ev_loop *loop;
    json_object *setting; /* the part of an order that all jobs share */
    hs_sandbox **sandboxes;
};

struct hs_sandbox {
    hs_supervisor *supervisor;
    const hs_sandbox_handlers *handlers; /* NULL once concluded */
    void *context;
    pid_t keeper_pid; /* 0 once reaped */
    int keeper_status;
    hs_link *keeper;
    hs_link *runner;   /* NULL once closed */
    int keeper_socket; /* belongs to the link */
    int complaints;    /* a memory file: the standard error of both */
    ev_timer deadline;
    double grace_secs;
    uint64_t started_ms;
    bool paused;
    bool cancelled;
    bool overdue;
    json_object *job;       /* until the runner has it */
    json_object *histories; /* likewise */
    json_object *ready;     /* the keeper's messages */
    json_object *ending;    /* `failed` or `ended` */
    json_object *outcome;   /* the runner's, until it is delivered */
};

static void sandbox_free(hs_sandbox *sandbox) {
    hs_supervisor *supervisor = sandbox->supervisor;
    HS_REMOVE(supervisor->sandboxes, sandbox);
    ev_timer_stop(supervisor->loop, &sandbox->deadline);
    hs_link_free(sandbox->runner);
    hs_link_free(sandbox->keeper);
    if (sandbox->keeper_pid > 0) {
        (void)kill(sandbox->keeper_pid, SIGCONT);
        (void)TEMP_FAILURE_RETRY(waitpid(sandbox->keeper_pid, NULL, 0));
    }
    hs_closep(&sandbox->complaints);
    json_object_put(sandbox->job);
    json_object_put(sandbox->histories);
    json_object_put(sandbox->ready);
    json_object_put(sandbox->ending);
    json_object_put(sandbox->outcome);
    free(sandbox);
}

static void set_deadline(hs_sandbox *sandbox, double secs) {
    ev_timer_stop(sandbox->supervisor->loop, &sandbox->deadline);
    ev_timer_set(&sandbox->deadline, secs, 0);
    if (!sandbox->paused)
        ev_timer_start(sandbox->supervisor->loop, &sandbox->deadline);
}

static void prepend_rows(json_object *outcome, const char *key, json_object *first_rows) {
    if (hs_value_length(first_rows) == 0)
        return;
    json_object *rows = json_object_get(first_rows);
    HS_VALUE_FOREACH(row, hs_get(outcome, key))
        hs_push(rows, json_object_get(row));
    hs_set(outcome, key, rows);
}

static void conclude(hs_sandbox *sandbox, json_object *outcome) {
    prepend_rows(outcome, "checks", hs_get(sandbox->ready, "checks"));
    prepend_rows(outcome, "warnings", hs_get(sandbox->ready, "warnings"));
    hs_link_free(HS_TAKE(sandbox->runner));
    if (sandbox->keeper)
        (void)shutdown(sandbox->keeper_socket, SHUT_WR);
    sandbox->paused = false;
    set_deadline(sandbox, CANCEL_GRACE_SECS);
    HS_TAKE(sandbox->handlers)->outcome(sandbox->context, outcome);
}

static char *describe_status(const char *who, int status) {
    if (WIFSIGNALED(status))
        return hs_format("%s was killed by signal %d (%s)", who, WTERMSIG(status),
                         strsignal(WTERMSIG(status)));
    return hs_format("%s exited with status %d", who, WEXITSTATUS(status));
}

static char *describe_ending(const hs_sandbox *sandbox) {
    const char *error = hs_get_text(sandbox->ending, "error", NULL);
    if (error)
        return hs_text_line(error);
    if (sandbox->overdue)
        return hs_strdup("the runner overran its wall budget, and was stopped");
    if (!sandbox->ending || sandbox->keeper_status != 0)
        return describe_status("the sandbox's keeper", sandbox->keeper_status);
    return describe_status("the runner", (int)hs_get_u64(sandbox->ending, "wait_status", 0));
}

static void set_error(const hs_sandbox *sandbox, json_object *outcome) {
    char bytes[COMPLAINTS_BYTES_MAX];
    ssize_t size = pread(sandbox->complaints, bytes, sizeof bytes, 0);
    HS_AUTO_FREE char *said = hs_text_clean(bytes, (size_t)HS_MAX(size, 0), HS_TEXT_BLOCK);
    HS_AUTO_FREE char *cause = describe_ending(sandbox);
    hs_set_text(outcome, "status", "error");
    hs_set_format(outcome, "error", "%s%s%s", cause, *said ? ":\n" : "", said);
}

/* Stands in for the outcome that the runner did not send. */
static json_object *make_outcome(const hs_sandbox *sandbox) {
    json_object *outcome = hs_new_object();
    hs_set_text(outcome, "status", "cancelled");
    hs_set_text(outcome, "error", NULL);
    hs_set_text(outcome, "error_code", hs_get_text(sandbox->ending, "error_code", NULL));
    hs_set(outcome, "warnings", hs_new_array());
    hs_set_text(outcome, "backend", NULL);
    hs_set_u64(outcome, "elapsed_ms", hs_clock_monotonic_ms() - sandbox->started_ms);
    hs_set(outcome, "sandbox", json_object_get(hs_get(sandbox->ready ?: sandbox->ending, "sandbox")));
    hs_set(outcome, "failure", NULL);
    if (!sandbox->cancelled || sandbox->overdue)
        set_error(sandbox, outcome);
    return outcome;
}

static void settle(hs_sandbox *sandbox) {
    if (sandbox->keeper || sandbox->runner)
        return;
    if (sandbox->handlers) {
        bool clean = sandbox->keeper_status == 0 && hs_get_u64(sandbox->ending, "wait_status", 1) == 0;
        if (!sandbox->outcome)
            sandbox->outcome = make_outcome(sandbox);
        else if (!clean)
            set_error(sandbox, sandbox->outcome);
        conclude(sandbox, sandbox->outcome);
    }
    sandbox_free(sandbox);
}

static void on_runner_message(void *context, json_object *message) {
    hs_sandbox *sandbox = context;
    json_object *outcome = hs_get_object(message, "outcome");
    if (!outcome) {
        /* Confirming and shrinking come after the budget, and the runner bounds them itself. */
        const char *phase = hs_get_text(message, "phase", NULL);
        if ((hs_text_is(phase, "confirming") || hs_text_is(phase, "shrinking")) && !sandbox->cancelled &&
            ev_timer_remaining(sandbox->supervisor->loop, &sandbox->deadline) < sandbox->grace_secs)
            set_deadline(sandbox, sandbox->grace_secs);
        sandbox->handlers->message(sandbox->context, message);
        return;
    }
    json_object_put(sandbox->outcome);
    sandbox->outcome = json_object_get(outcome);
    if (sandbox->overdue && hs_text_is(hs_get_text(outcome, "status", NULL), "cancelled"))
        set_error(sandbox, outcome);
    /* A sanitizer reports leaks as a program exits, so under one the outcome waits for the exit statuses. */
    if (!HS_SANITIZED) {
        conclude(sandbox, outcome);
        settle(sandbox);
    }
}

static void on_runner_closed(void *context, const hs_error *err) {
    hs_sandbox *sandbox = context;
    hs_link_free(HS_TAKE(sandbox->runner));
    settle(sandbox);
}

static void tell_runner(hs_sandbox *sandbox, json_object *message) {
    hs_error err;
    if (!sandbox->runner || hs_link_send(sandbox->runner, message, &err) != -EMSGSIZE)
        return;
    /* Histories that filled a call leave no room for their job. The runner ends when its link does. */
    sandbox->ending = hs_new_object();
    hs_set_text(sandbox->ending, "error", err.message);
    hs_link_free(HS_TAKE(sandbox->runner));
}

static void send_cancel(hs_sandbox *sandbox) {
    HS_AUTO_VALUE json_object *message = hs_new_object();
    hs_set_text(message, "type", "cancel");
    tell_runner(sandbox, message);
}

static void on_keeper_message(void *context, json_object *message) {
    hs_sandbox *sandbox = context;
    if (!hs_text_is(hs_get_text(message, "type", NULL), "ready")) {
        sandbox->ending = sandbox->ending ?: json_object_get(message);
        return;
    }
    sandbox->ready = json_object_get(message);
    HS_AUTO_VALUE json_object *first = hs_new_object();
    hs_set(first, "job", HS_TAKE(sandbox->job));
    hs_set(first, "histories", HS_TAKE(sandbox->histories));
    hs_set(first, "sandbox", json_object_get(hs_get(message, "sandbox")));
    tell_runner(sandbox, first);
    if (sandbox->cancelled)
        send_cancel(sandbox);
}

/* Only its exit closes the keeper's end, so the wait is short. */
static void on_keeper_closed(void *context, const hs_error *err) {
    hs_sandbox *sandbox = context;
    hs_link_free(HS_TAKE(sandbox->keeper));
    (void)TEMP_FAILURE_RETRY(waitpid(sandbox->keeper_pid, &sandbox->keeper_status, 0));
    sandbox->keeper_pid = 0;
    settle(sandbox);
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events) {
    hs_sandbox *sandbox = timer->data;
    if (sandbox->handlers && !sandbox->cancelled) {
        sandbox->overdue = true;
        hs_sandbox_cancel(sandbox);
    } else if (sandbox->keeper_pid > 0) {
        (void)kill(sandbox->keeper_pid, SIGKILL); /* which takes the whole job with it */
    }
}

static void set_paused(hs_sandbox *sandbox, bool paused) {
    sandbox->paused = paused;
    if (sandbox->runner)
        hs_link_pause(sandbox->runner, paused);
    /* A stopped timer keeps the time that it had left. */
    (paused ? ev_timer_stop : ev_timer_start)(sandbox->supervisor->loop, &sandbox->deadline);
}

void hs_sandbox_pause(hs_sandbox *sandbox) {
    set_paused(sandbox, !sandbox->cancelled);
}

void hs_sandbox_resume(hs_sandbox *sandbox) {
    set_paused(sandbox, false);
}

void hs_sandbox_lift_deadline(hs_sandbox *sandbox) {
    if (!sandbox->cancelled)
        set_deadline(sandbox, UINT32_MAX);
}

void hs_sandbox_renew_deadline(hs_sandbox *sandbox) {
    if (!sandbox->cancelled)
        set_deadline(sandbox, sandbox->grace_secs);
}

void hs_sandbox_send(hs_sandbox *sandbox, const char *type, json_object *message) {
    hs_set_text(message, "type", type);
    tell_runner(sandbox, message);
}

int hs_sandbox_send_input(hs_sandbox *sandbox, json_object *bytes, hs_error *err) {
    if (sandbox->runner && hs_link_congested(sandbox->runner))
        return hs_error_say(err, -EBUSY, "the job has not read its earlier input");
    HS_AUTO_VALUE json_object *message = hs_new_object();
    hs_set_text(message, "type", "input");
    hs_set(message, "bytes", json_object_get(bytes));
    return sandbox->runner ? hs_link_send(sandbox->runner, message, err) : 0;
}

void hs_sandbox_cancel(hs_sandbox *sandbox) {
    if (sandbox->cancelled)
        return;
    sandbox->cancelled = true;
    hs_sandbox_resume(sandbox);
    set_deadline(sandbox, CANCEL_GRACE_SECS);
    if (sandbox->ready)
        send_cancel(sandbox);
}

static int open_sandbox(hs_sandbox *sandbox, hs_error *err) {
    static const hs_link_events runner_events = {.message = on_runner_message, .closed = on_runner_closed};
    static const hs_link_events keeper_events = {.message = on_keeper_message, .closed = on_keeper_closed};
    struct ev_loop *loop = sandbox->supervisor->loop;
    HS_AUTO_CLOSE int runner_end = -1;
    HS_AUTO_CLOSE int keeper_end = -1;
    int runner_socket = -1;

    sandbox->complaints = memfd_create("complaints", MFD_CLOEXEC);
    if (sandbox->complaints < 0)
        return hs_error_set(err, -errno, "make a file for a sandbox's errors");
    if (hs_socket_pair(&runner_socket, &runner_end, err) < 0)
        return hs_error_code(err->code);
    sandbox->runner = hs_link_new(loop, runner_socket, &runner_events, sandbox);
    if (hs_socket_pair(&sandbox->keeper_socket, &keeper_end, err) < 0)
        return hs_error_code(err->code);
    sandbox->keeper = hs_link_new(loop, sandbox->keeper_socket, &keeper_events, sandbox);

    int r = hs_keeper_spawn(sandbox->complaints, runner_end, keeper_end, &sandbox->keeper_pid, err);
    if (r < 0)
        return r;
    HS_AUTO_VALUE json_object *order = hs_new_object();
    hs_set(order, "job", json_object_get(sandbox->job));
    hs_set(order, "setting", json_object_get(sandbox->supervisor->setting));
    return hs_link_send(sandbox->keeper, order, err);
}

static void start_clock(hs_sandbox *sandbox, const hs_job *job) {
    double wall_secs = job->target ? (double)job->target->budget.wall_secs : HOST_JOB_SECS;
    double trial_secs = job->target ? (double)job->target->trial_timeout_secs : 0;
    double trials = OVERRUN_GRACE_TRIALS + (job->mode == HS_JOB_DOCTOR ? 2 * (double)job->doctor_seeds : 0);
    sandbox->grace_secs = wall_secs + trials * trial_secs + OVERRUN_GRACE_SECS;
    sandbox->started_ms = hs_clock_monotonic_ms();
    if (job->mode == HS_JOB_CHECK)
        wall_secs = (double)(job->check.wall_secs ?: UINT32_MAX);
    set_deadline(sandbox, wall_secs + sandbox->grace_secs);
}

int hs_supervisor_start(hs_supervisor *supervisor, const hs_job *job, const hs_sandbox_handlers *handlers,
                        void *context, hs_sandbox **ret, hs_error *err) {
    hs_sandbox *sandbox = HS_NEW(hs_sandbox);
    *sandbox = (hs_sandbox){
        .supervisor = supervisor,
        .handlers = handlers,
        .context = context,
        .job = hs_job_to_value(job, true),
        .histories = json_object_get(job->histories),
    };
    ev_init(&sandbox->deadline, on_deadline);
    sandbox->deadline.data = sandbox;
    int r = open_sandbox(sandbox, err);
    if (r < 0) {
        sandbox_free(sandbox);
        return r;
    }
    start_clock(sandbox, job);
    arrput(supervisor->sandboxes, sandbox);
    *ret = sandbox;
    return 0;
}

bool hs_supervisor_is_short(const hs_supervisor *supervisor) {
    return arrlenu(supervisor->sandboxes) > 0 &&
           hs_descriptors_check_spare(HS_DESCRIPTORS_FOR_JOB, &(hs_error){0}) < 0;
}

void hs_supervisor_refuse_reduced(hs_supervisor *supervisor, bool refuse) {
    hs_set_bool(supervisor->setting, "refuse_reduced", refuse);
}

int hs_supervisor_new(struct ev_loop *loop, const hs_supervisor_options *options, hs_supervisor **ret,
                      hs_error *err) {
    int r = hs_make_folders(options->cache_dir, 0700, err);
    if (r < 0)
        return r;
    hs_supervisor *supervisor = HS_NEW(hs_supervisor);
    *supervisor = (hs_supervisor){.loop = loop, .setting = hs_new_object()};
    hs_supervisor_refuse_reduced(supervisor, options->refuse_reduced);
    hs_set_bool(supervisor->setting, "system", options->system);
    hs_set_text(supervisor->setting, "cache", options->cache_dir);
    json_object *hidden = hs_set(supervisor->setting, "hidden", hs_new_texts(options->hidden));
    hs_push(hidden, hs_new_text(options->state_dir));
    hs_push(hidden, hs_new_text(options->cache_dir));

    HS_AUTO_FREE char *cgroup = NULL;
    hs_error no_cgroup;
    if (hs_delegation_claim(&cgroup, &no_cgroup) < 0)
        hs_set_text(supervisor->setting, "no_cgroup", no_cgroup.message);
    hs_set_text(supervisor->setting, "cgroup", cgroup);
    *ret = supervisor;
    return 0;
}

void hs_supervisor_free(hs_supervisor *supervisor) {
    if (!supervisor)
        return;
    while (arrlenu(supervisor->sandboxes) > 0)
        sandbox_free(arrpop(supervisor->sandboxes));
    arrfree(supervisor->sandboxes);
    json_object_put(supervisor->setting);
    free(supervisor);
}
