/* SPDX-License-Identifier: Apache-2.0 */
/* Questions for Hermit and for the kernel. */
#include "backends/process/hermit/host.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backends/confine/confine.h"
#include "backends/confine/terms.h"
#include "backends/process/hermit/verdict.h"
#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"

enum {
    ANSWER_MS_MAX = 4000, /* less than a cancelled job has to stop in */
    ANSWER_BYTES_MAX = 4096,
};

typedef struct answer {
    char text[ANSWER_BYTES_MAX];
} answer;

int hs_hermit_check_child(hs_error *err) {
    if (access("/tmp", W_OK) < 0)
        return hs_error_say(err, -EINVAL,
                            "Hermit needs a /tmp of its own, so a trial cannot be shown all of it");
    if (access(".", R_OK | X_OK) < 0)
        return hs_error_set(
            err, -errno, "Hermit, which runs as nobody in place of root, cannot read the working directory");
    return 0;
}

static HS_NORETURN void become_hermit(const hs_job *job, char *const *arguments) {
    hs_error err;
    if (hs_hermit_check_child(&err) == 0) {
        (void)execve(job->hermit, arguments, (char *[]){NULL});
        (void)hs_error_set(&err, -errno, "start it");
    }
    (void)dprintf(STDERR_FILENO, "%s", err.message);
    _exit(EXIT_FAILURE);
}

/* Returns Hermit's wait status, and the start of its output. */
static int ask(const hs_job *job, char *const *arguments, answer *ret, hs_error *err) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return hs_error_set(err, -errno, "create a pipe");
    HS_AUTO_CLOSE int ours = ends[0], theirs = ends[1];
    const int fds[] = {-1, theirs, theirs};
    hs_confine_options options = {.profile = HS_PROFILE_HERMIT, .fds = fds, .fd_count = HS_COUNT(fds)};
    hs_confined *child = NULL;
    int r = hs_confine_fork(&options, &child, err);
    if (r < 0)
        return r;
    if (r == 0)
        become_hermit(job, arguments);
    (void)poll(&(struct pollfd){.fd = hs_confined_fd(child), .events = POLLIN}, 1, ANSWER_MS_MAX);
    int status = hs_confined_end(child);
    ssize_t size = read(ours, ret->text, sizeof ret->text - 1);
    ret->text[HS_MAX(size, 0)] = '\0';
    return status;
}

int hs_hermit_check_installed(const hs_job *job, hs_error *err) {
    if (!job->hermit)
        return hs_error_say(
            err, -EOPNOTSUPP,
            "Hermit is not installed: HAIRSPRING_HERMIT is not set, and `hermit` is not on PATH");
    if (access(job->hermit, X_OK) < 0) {
        (void)hs_error_set(err, -errno, "cannot run Hermit, %s", job->hermit);
        return err->code = -EOPNOTSUPP;
    }
    const hs_terms *terms = NULL;
    int r = hs_terms_get(&terms, err);
    if (r == 0 && !terms->namespaces)
        return hs_error_say(err, -EOPNOTSUPP, "Hermit needs user namespaces, which this host refuses");
    return r;
}

int hs_hermit_check_runs(const hs_job *job, hs_error *err) {
    answer said = {0};
    int status = hs_hermit_check_installed(job, err)
                     ?: ask(job, (char *[]){"hermit", "run", "--", "/bin/sh", "-c", ":", NULL}, &said, err);
    if (status <= 0)
        return status;
    HS_AUTO_FREE char *complaint = hs_hermit_tidy(said.text, strlen(said.text));
    HS_AUTO_FREE char *line = hs_text_line(complaint);
    return hs_error_say(err, -EOPNOTSUPP, "%s cannot run a program here: %.400s", job->hermit,
                        *line ? line : "it failed without a word");
}

/* The very question by which Hermit decides to do without them. */
bool hs_hermit_has_counters(void) {
    struct perf_event_attr counter = {
        .size = sizeof counter,
        .type = PERF_TYPE_HARDWARE,
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .sample_period = UINT64_C(1) << 60,
        .exclude_kernel = true,
    };
    HS_AUTO_CLOSE int fd = (int)syscall(SYS_perf_event_open, &counter, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return fd >= 0;
}

char *hs_hermit_version(const hs_job *job) {
    answer said = {0};
    hs_error ignored;
    if (ask(job, (char *[]){"hermit", "--version", NULL}, &said, &ignored) != 0)
        return NULL;
    return hs_text_clean(said.text, strcspn(said.text, "\n"), HS_TEXT_LINE);
}

static void add_check(json_object *checks, const char *name, bool ok, const char *detail, const char *mend) {
    HS_AUTO_FREE char *line = hs_text_line(detail);
    json_object *row = hs_push(checks, hs_new_object());
    hs_set_text(row, "name", name);
    hs_set_bool(row, "ok", ok);
    hs_set_bool(row, "required", false);
    hs_set_text(row, "detail", line);
    hs_set_text(row, "mend", ok ? NULL : mend);
}

void hs_hermit_check_host(const hs_job *job, json_object *checks) {
    hs_error err;
    if (hs_hermit_check_runs(job, &err) < 0) {
        add_check(checks, "hermit engine", false, err.message,
                  "only backend = \"hermit\" needs it; name a working Hermit in HAIRSPRING_HERMIT");
        return;
    }
    HS_AUTO_FREE char *version = hs_hermit_version(job);
    HS_AUTO_FREE char *detail = hs_format("%s is %s", job->hermit, version ?: "of an unknown version");
    add_check(checks, "hermit engine", true, detail, NULL);

    bool ok = hs_hermit_has_counters();
    add_check(checks, "counters", ok,
              ok ? "Hermit can preempt anywhere, so `auto` picks it"
                 : "Hermit switches threads only at system calls, so `auto` picks the native engine",
              "use a host with hardware performance counters, and kernel.perf_event_paranoid at 2 or less");
}
