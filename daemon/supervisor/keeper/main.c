/* SPDX-License-Identifier: Apache-2.0 */
/* hairspring-sandbox, the keeper of one job. It builds the sandbox, starts the runner in it and stays
 * outside, where it answers the runner's questions about the host and watches the job's limits. When the
 * runner ends or the daemon goes, it kills whatever is left. */
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/supervisor/descriptors.h"
#include "daemon/supervisor/keeper/census.h"
#include "daemon/supervisor/keeper/job_limits.h"
#include "daemon/supervisor/keeper/launch.h"
#include "daemon/supervisor/keeper/layers.h"
#include "daemon/supervisor/keeper/lease.h"
#include "daemon/supervisor/keeper/mounts.h"
#include "daemon/supervisor/keeper/needs.h"
#include "daemon/supervisor/keeper_spawn.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"
#include "protocol/base/fd.h"
#include "protocol/base/frame.h"
#include "protocol/base/path.h"
#include "protocol/base/text.h"

enum {
    WATCH_PERIOD_MS = 20,
    WATCH_REST_FACTOR_MIN = 10,
    WATCH_REST_FACTOR_MAX = 50,
    FILLED_BYTES_PER_MS = 4 << 20, /* about the fastest that a process takes new memory */
    SCRATCH_BYTES_MAX = 256 << 20,
    USER_TASKS_MARGIN = 256,
};

typedef struct keeper_state {
    json_object *order;
    json_object *setting; /* borrowed from order */
    json_object *warnings;
    hs_job *job;
    hs_view view;
    hs_layers layers;
    hs_limits limits;
    hs_lease cgroup;
    hs_lease scratch; /* on the host, where there are no namespaces */
    int runner_socket;
    pid_t runner; /* 0 once reaped */
    int runner_status;
} keeper_state;

static bool has(const keeper_state *keeper, hs_layer layer) {
    return !keeper->layers.missing[layer];
}

static uint64_t scratch_bytes(const keeper_state *keeper) {
    return HS_MIN(keeper->limits.allowance.memory_bytes / 4, SCRATCH_BYTES_MAX);
}

static void make_cgroup(keeper_state *keeper) {
    const char *parent = hs_get_text(keeper->setting, "cgroup", NULL);
    hs_error err;
    if (!parent)
        hs_layers_lose(&keeper->layers, HS_LAYER_CGROUP, hs_get_text(keeper->setting, "no_cgroup", ""));
    else if (hs_lease_init(&keeper->cgroup, parent, hs_cgroup_remove, &err) < 0 ||
             hs_cgroup_limit(keeper->cgroup.fd, &keeper->limits.allowance, &err) < 0)
        hs_layers_lose(&keeper->layers, HS_LAYER_CGROUP, err.message);
    else
        keeper->limits.cgroup = keeper->cgroup.fd;
}

/* A trial cannot tell the host's full disk from a fault of its own, and nor can its verdict. */
static void warn_if_cramped(keeper_state *keeper, const char *folder) {
    struct statvfs disk;
    if (statvfs(folder, &disk) < 0 || disk.f_blocks == 0 ||
        disk.f_bavail * disk.f_frsize >= scratch_bytes(keeper))
        return;
    HS_AUTO_FREE char *warning = hs_format("the disk of %s has only %" PRIu64
                                           " MiB free, so a trial that writes to $TMPDIR may fail for "
                                           "that reason alone",
                                           folder, (uint64_t)disk.f_bavail * disk.f_frsize / HS_MIB);
    hs_push(keeper->warnings, hs_new_text(warning));
}

static int start_runner(keeper_state *keeper, hs_error *err) {
    const char *cache_dir = hs_get_text(keeper->setting, "cache", "");
    int r = hs_make_folders(cache_dir, 0700, err); /* users clear caches while daemons run */
    if (r < 0)
        return r;
    HS_AUTO_CLOSE int cache = open(cache_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (cache < 0)
        return hs_error_set(err, -errno, "open %s", cache_dir);
    HS_AUTO_CLOSE int host = -1;
    r = hs_socket_pair(&keeper->runner_socket, &host, err);
    if (r < 0)
        return r;

    HS_AUTO_FREE char *cwd = hs_job_cwd(keeper->job);
    hs_launch launch = {
        .view = &keeper->view,
        .staging = cache_dir,
        .scratch_bytes = scratch_bytes(keeper),
        .for_hermit = keeper->job->hermit != NULL,
        .cwd = cwd,
        .cgroup = keeper->limits.cgroup,
        .host = host,
        .cache = cache,
    };
    r = hs_launch_runner(&launch, &keeper->runner, err);
    if (r != -EOPNOTSUPP)
        return r;

    hs_layers_lose(&keeper->layers, HS_LAYER_NAMESPACES, err->message);
    launch.view = NULL;
    warn_if_cramped(keeper, cache_dir);
    r = hs_lease_init(&keeper->scratch, cache_dir, hs_remove_tree, err);
    return r < 0 ? r : hs_launch_runner(&launch, &keeper->runner, err);
}

static int open_sandbox(keeper_state *keeper, hs_error *err) {
    int r = hs_job_from_value(hs_get(keeper->order, "job"), &keeper->job, err);
    if (r >= 0 && hs_get_bool(keeper->setting, "system"))
        r = hs_needs_check_obstacles(keeper->job, err);
    if (r < 0)
        return r;
    HS_VALUE_FOREACH(path, hs_get(keeper->setting, "hidden"))
        hs_view_hide(&keeper->view, hs_value_text(path));
    r = hs_needs_show_system(&keeper->view, err);
    if (r == 0)
        r = hs_needs_show_job(&keeper->view, keeper->job, keeper->warnings, err);
    if (r < 0)
        return r;

    keeper->limits.allowance = hs_allowance_of(keeper->job);
    make_cgroup(keeper);
    (void)prctl(PR_SET_CHILD_SUBREAPER, 1);
    r = start_runner(keeper, err);
    (void)prctl(PR_SET_DUMPABLE, 0); /* not sooner: a child that is not dumpable cannot be given ids */
    if (r == 0 && keeper->job->target && hs_get_bool(keeper->setting, "refuse_reduced"))
        r = hs_layers_require_full(&keeper->layers, err);
    return r;
}

/* RLIMIT_NPROC counts all the user's tasks, and is only a backstop, for the time between two censuses. */
static uint64_t user_tasks_max(const keeper_state *keeper) {
    struct sysinfo host = {0};
    (void)sysinfo(&host);
    return host.procs + 2 * keeper->limits.allowance.tasks + USER_TASKS_MARGIN;
}

static void answer_terms(const keeper_state *keeper, json_object *reply) {
    bool namespaces = has(keeper, HS_LAYER_NAMESPACES);
    hs_set_bool(reply, "namespaces", namespaces);
    hs_set_bool(reply, "seccomp", has(keeper, HS_LAYER_SECCOMP));
    hs_set_u64(reply, "landlock_abi", keeper->layers.landlock_abi);
    hs_set_text(reply, "scratch", namespaces ? HS_MOUNTS_SCRATCH : keeper->scratch.path);
    hs_set_u64(reply, "scratch_bytes_max", scratch_bytes(keeper));
    hs_set_u64(reply, "user_tasks_max", user_tasks_max(keeper));

    json_object *devices = hs_set(reply, "devices", hs_new_array());
    for (size_t i = 0; i < hs_view_device_count; i++)
        hs_push(devices, hs_new_text(hs_view_devices[i]));
    json_object *readable = hs_set(reply, "readable", hs_new_array());
    hs_push(readable, hs_new_text(namespaces ? "/" : "/proc"));
    if (!namespaces)
        hs_view_flatten(&keeper->view, readable, hs_set(reply, "listable", hs_new_array()));
}

static void answer_exists(const keeper_state *keeper, json_object *paths, json_object *reply) {
    json_object *existing = hs_set(reply, "paths", hs_new_array());
    HS_VALUE_FOREACH(path, paths)
        if (hs_value_text(path) && hs_view_could_show(&keeper->view, hs_value_text(path)))
            hs_push(existing, json_object_get(path));
}

static void answer_name(const keeper_state *keeper, json_object *paths, json_object *reply) {
    const char *path = hs_value_length(paths) ? hs_value_text(json_object_array_get_idx(paths, 0)) : NULL;
    HS_AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;
    HS_AUTO_FREE char *project = realpath(keeper->job->project, NULL);
    if (!real || !project || hs_text_is(real, path) || !hs_view_could_show(&keeper->view, real))
        return;
    const char *name = hs_path_shorten(real, project);
    HS_AUTO_FREE char *clean = hs_text_line(name);
    if (*name != '/' && hs_text_is(name, clean))
        hs_set_text(reply, "name", name);
}

/* False once the runner has closed its end, which it does by ending. */
static bool answer(keeper_state *keeper) {
    HS_AUTO_VALUE json_object *request = NULL, *reply = hs_new_object();
    hs_error err;
    if (hs_frame_receive(keeper->runner_socket, &request, &err) <= 0)
        return false;
    const char *question = hs_get_text(request, "ask", NULL);
    if (hs_text_is(question, "terms")) {
        answer_terms(keeper, reply);
    } else if (hs_text_is(question, "exists")) {
        answer_exists(keeper, hs_get(request, "paths"), reply);
    } else if (hs_text_is(question, "name")) {
        answer_name(keeper, hs_get(request, "paths"), reply);
    } else if (hs_text_is(question, "limits")) {
        hs_limits_enforce(&keeper->limits);
        hs_set_u64(reply, "oom_kills", keeper->limits.oom_kills);
        hs_set_u64(reply, "pids_refusals", keeper->limits.pids_refusals);
    }
    return hs_frame_send(keeper->runner_socket, reply, &err) == 0;
}

/* Returns whether there was a child to reap. */
static bool reap(keeper_state *keeper, int flags) {
    int status = 0;
    pid_t pid = waitpid(-1, &status, flags | __WALL);
    if (pid > 0 && pid == keeper->runner) {
        keeper->runner = 0;
        keeper->runner_status = status;
    }
    return pid > 0;
}

/* A slow census lengthens the period, to keep to a tenth of a core; and to a fiftieth, as long as the job
 * could not fill its spare memory meanwhile. */
static uint64_t watch_period_ms(const keeper_state *keeper, uint64_t census_ms) {
    uint64_t safe_ms =
        HS_MIN(keeper->limits.spare_bytes / FILLED_BYTES_PER_MS, WATCH_REST_FACTOR_MAX * census_ms);
    uint64_t least_ms = HS_MAX(WATCH_PERIOD_MS, WATCH_REST_FACTOR_MIN * census_ms);
    return HS_MAX(least_ms, safe_ms);
}

static void watch(keeper_state *keeper, int runner_ended) {
    enum {
        DAEMON,
        RUNNER_ENDED,
        QUESTION
    };
    struct pollfd events[] = {
        [DAEMON] = {HS_KEEPER_FD_DAEMON, POLLIN},
        [RUNNER_ENDED] = {runner_ended, POLLIN},
        [QUESTION] = {keeper->runner_socket, POLLIN},
    };
    uint64_t due_ms = hs_clock_monotonic_ms() + WATCH_PERIOD_MS;
    while (keeper->runner && !events[DAEMON].revents && !events[RUNNER_ENDED].revents) {
        uint64_t now_ms = hs_clock_monotonic_ms();
        if (now_ms >= due_ms) {
            while (reap(keeper, WNOHANG))
                continue;
            hs_limits_enforce(&keeper->limits);
            due_ms = now_ms + watch_period_ms(keeper, hs_clock_monotonic_ms() - now_ms);
        }
        if (poll(events, HS_COUNT(events), (int)(due_ms - now_ms)) > 0 && events[QUESTION].revents &&
            !answer(keeper))
            events[QUESTION].fd = -1;
    }
}

/* The runner's death kills its executors. The census is for any that had no filter to keep them in reach. */
static void end_job(keeper_state *keeper) {
    if (keeper->runner)
        (void)kill(keeper->runner, SIGKILL);
    while (reap(keeper, 0)) {
        while (reap(keeper, WNOHANG))
            continue;
        HS_CLEANUP(hs_census_freep) hs_group *groups = hs_census_take();
        HS_FOREACH(group, groups)
            (void)kill(-group->id, SIGKILL);
    }
}

static json_object *new_message(const keeper_state *keeper, const char *type) {
    json_object *message = hs_new_object();
    hs_set_text(message, "type", type);
    hs_set(message, "sandbox", keeper->runner_socket < 0 ? NULL : hs_layers_report(&keeper->layers));
    return message;
}

/* Takes message. A daemon that has gone shows in watch. */
static void tell_daemon(json_object *message) {
    hs_error gone;
    (void)hs_frame_send(HS_KEEPER_FD_DAEMON, message, &gone);
    json_object_put(message);
}

static void tell_ready(const keeper_state *keeper) {
    json_object *message = new_message(keeper, "ready");
    hs_set(message, "warnings", json_object_get(keeper->warnings));
    if (keeper->job->mode == HS_JOB_HOST)
        hs_set(message, "checks",
               hs_layers_checks(&keeper->layers, hs_get_bool(keeper->setting, "refuse_reduced")));
    tell_daemon(message);
}

static void tell_failed(const keeper_state *keeper, const hs_error *err) {
    json_object *message = new_message(keeper, "failed");
    hs_set_text(message, "error", err->message);
    hs_set_text(message, "error_code", err->code == -EOPNOTSUPP ? "host_unsuitable" : NULL);
    tell_daemon(message);
}

static void tell_ended(keeper_state *keeper) {
    json_object *message = new_message(keeper, "ended");
    hs_set_u64(message, "wait_status", (uint64_t)keeper->runner_status);
    hs_limits_enforce(&keeper->limits);
    if (has(keeper, HS_LAYER_CGROUP) && keeper->runner_status == SIGKILL && keeper->limits.oom_kills > 0)
        hs_set_text(message, "error",
                    "the job ran out of memory and its runner was killed; raise memory_max");
    tell_daemon(message);
}

static int keep(keeper_state *keeper, hs_error *err) {
    int r = open_sandbox(keeper, err);
    if (r < 0)
        return r;
    (void)close(HS_KEEPER_FD_RUNNER);
    HS_AUTO_CLOSE int runner_ended = (int)syscall(SYS_pidfd_open, keeper->runner, 0);
    if (runner_ended < 0)
        return hs_error_set(err, -errno, "watch the runner with a pidfd, which came with Linux 5.3");
    tell_ready(keeper);
    watch(keeper, runner_ended);
    return 0;
}

static void keeper_done(keeper_state *keeper) {
    hs_lease_done(&keeper->cgroup);
    hs_lease_done(&keeper->scratch);
    hs_closep(&keeper->runner_socket);
    hs_limits_done(&keeper->limits);
    hs_layers_done(&keeper->layers);
    hs_view_done(&keeper->view);
    hs_job_free(keeper->job);
    json_object_put(keeper->warnings);
    json_object_put(keeper->order);
}

int main(void) {
    HS_CLEANUP(keeper_done) keeper_state keeper = {.limits.cgroup = -1, .runner_socket = -1};
    hs_error err;
    if (hs_frame_receive(HS_KEEPER_FD_DAEMON, &keeper.order, &err) <= 0) {
        (void)fputs("hairspring-sandbox is started by hairspringd, not by hand\n", stderr);
        return EXIT_FAILURE;
    }
    keeper.setting = hs_get(keeper.order, "setting");
    keeper.warnings = hs_new_array();
    hs_layers_init(&keeper.layers);

    int r = keep(&keeper, &err);
    end_job(&keeper);
    if (r < 0)
        tell_failed(&keeper, &err);
    else
        tell_ended(&keeper);
    return EXIT_SUCCESS;
}
