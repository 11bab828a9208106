/* SPDX-License-Identifier: Apache-2.0 */
/* Starts, watches and ends one executor. */
#include "backends/search/executor.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"

enum {
    READ_BYTES = 64 << 10
};

/* Only our end is non-blocking: a guest expects its writes to wait. */
static int connect_pair(int watch, int *ours, int *theirs, hs_error *err) {
    int ends[2];
    int r = watch == HS_WATCH_BELL ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
                                   : pipe2(ends, O_CLOEXEC);
    if (r < 0)
        return hs_error_set(err, -errno, "connect to an executor");
    *ours = ends[0];
    *theirs = ends[1];
    (void)fcntl(*ours, F_SETFL, O_NONBLOCK);
    return 0;
}

static int spawn(hs_executor *executor, hs_error *err) {
    HS_AUTO_CLOSE int out = -1;
    HS_AUTO_CLOSE int errors = -1;
    HS_AUTO_CLOSE int bell = -1;
    int *theirs[] = {[HS_WATCH_STDOUT] = &out, [HS_WATCH_STDERR] = &errors, [HS_WATCH_BELL] = &bell};
    for (int watch = 0; watch < HS_WATCH_DEATH; watch++) {
        int r = connect_pair(watch, &executor->fds[watch], theirs[watch], err);
        if (r < 0)
            return r;
    }

    const int fds[HS_EXECUTOR_FD_FIRST_FREE] = {
        [HS_EXECUTOR_FD_DEBUGGER] = executor->run->debugger_fd,
        [STDOUT_FILENO] = out,
        [STDERR_FILENO] = errors,
        [HS_EXECUTOR_FD_BELL] = bell,
        [HS_EXECUTOR_FD_BOARD] = executor->dispatch.fd,
    };
    hs_confine_options options = {
        .profile = executor->run->backend->ops->profile,
        .fds = fds,
        .fd_count = HS_COUNT(fds),
    };
    int r = hs_confine_fork(&options, &executor->process, err);
    if (r == 0) {
        hs_backend *backend = executor->run->backend;
        backend->ops->serve(backend);
        _exit(EXIT_SUCCESS);
    }
    return r;
}

int hs_executor_start(hs_run *run, hs_executor **ret, hs_error *err) {
    HS_CLEANUP(hs_executor_freep) hs_executor *executor = HS_NEW(hs_executor);
    executor->run = run;
    for (int watch = 0; watch < HS_WATCH_DEATH; watch++)
        executor->fds[watch] = -1;
    if (hs_dispatch_init(&executor->dispatch, run->backend->setup, err) < 0 || spawn(executor, err) < 0)
        return hs_error_prefix(err, "start an executor");
    *ret = HS_TAKE(executor);
    return 0;
}

void hs_executor_end(hs_executor *executor) {
    if (executor->process)
        executor->wait_status = hs_confined_end(HS_TAKE(executor->process));
}

void hs_executor_free(hs_executor *executor) {
    if (!executor)
        return;
    hs_executor_end(executor);
    if (executor->dispatch.board && !executor->run->remark)
        executor->run->remark = executor->dispatch.board->trail.remark;
    hs_dispatch_done(&executor->dispatch);
    for (int watch = 0; watch < HS_WATCH_DEATH; watch++)
        hs_closep(&executor->fds[watch]);
    free(executor);
}

void hs_executor_post(hs_executor *executor, const hs_trial_request *requests, size_t count) {
    if (executor->dispatch.posted > 0)
        hs_executor_drain(executor); /* what is left belongs to the batch before */
    executor->streams = requests->flags & HS_TRIAL_STREAM;
    executor->output[0].size = 0;
    executor->output[1].size = 0;
    hs_dispatch_post(&executor->dispatch, requests, count);
    (void)send(executor->fds[HS_WATCH_BELL], "", 1, MSG_NOSIGNAL);
}

void hs_executor_watch(const hs_executor *executor, struct pollfd watches[HS_WATCH_COUNT]) {
    for (int watch = 0; watch < HS_WATCH_DEATH; watch++)
        watches[watch] = (struct pollfd){.fd = executor->fds[watch], .events = POLLIN};
    watches[HS_WATCH_DEATH] = (struct pollfd){.fd = hs_confined_fd(executor->process), .events = POLLIN};
}

static size_t read_some(hs_executor *executor, int watch) {
    char bytes[READ_BYTES];
    ssize_t got = read(executor->fds[watch], bytes, sizeof bytes);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        hs_closep(&executor->fds[watch]);
    if (got <= 0 || watch == HS_WATCH_BELL)
        return 0;
    hs_capture_add(&executor->output[watch], bytes, (size_t)got);
    if (executor->streams)
        hs_run_send_output(executor->run, STDOUT_FILENO + watch, bytes, (size_t)got);
    return (size_t)got;
}

void hs_executor_attend(hs_executor *executor, const struct pollfd watches[HS_WATCH_COUNT]) {
    for (int watch = 0; watch < HS_WATCH_DEATH; watch++)
        if (watches[watch].revents)
            (void)read_some(executor, watch);
    if (watches[HS_WATCH_DEATH].revents)
        hs_executor_end(executor);
}

/* Only what is there now, since something in the executor may write for ever. */
void hs_executor_drain(hs_executor *executor) {
    for (int watch = HS_WATCH_STDOUT; watch <= HS_WATCH_STDERR; watch++) {
        int waiting = 0;
        (void)ioctl(executor->fds[watch], FIONREAD, &waiting);
        for (size_t got = 1; waiting > 0 && got > 0; waiting -= (int)got)
            got = read_some(executor, watch);
    }
}

void hs_executor_add_output(const hs_executor *executor, hs_trial_result *result) {
    static const char *const names[] = {"stdout", "stderr"};
    if (!result->detail)
        result->detail = hs_new_object();
    for (size_t stream = 0; stream < HS_COUNT(names); stream++) {
        if (hs_get_text(result->detail, names[stream], NULL))
            continue;
        HS_AUTO_FREE char *text = hs_capture_text(&executor->output[stream]);
        hs_set_text(result->detail, names[stream], text);
    }
}
