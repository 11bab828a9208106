/* SPDX-License-Identifier: Apache-2.0 */
/* The toy backend. Its executors are plain children, and its keeper answers from the test's own data. */
#include "tests/unit/backends/toy.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/confine/confine.h"
#include "backends/search/doctor.h"
#include "backends/search/exec.h"
#include "backends/search/replay.h"
#include "backends/search/search.h"
#include "protocol/base/containers.h"
#include "protocol/base/frame.h"
#include "protocol/base/rng.h"
#include "protocol/base/text.h"

enum {
    PLACES = 16,
    SPARE_FDS_START = 100,
};

toy_shared *shared;
static toy *current;

struct hs_confined {
    pid_t pid;
    int pidfd;
};

int hs_confine_fork(const hs_confine_options *options, hs_confined **ret, hs_error *err) {
    pid_t pid = fork();
    HS_ASSERT(pid >= 0);
    if (pid > 0) {
        *ret = HS_NEW(hs_confined);
        **ret = (hs_confined){pid, (int)syscall(SYS_pidfd_open, pid, 0)};
        return 1;
    }
    for (int fd = 1; fd < (int)options->fd_count; fd++)
        dup2(options->fds[fd], SPARE_FDS_START + fd);
    for (int fd = 1; fd < (int)options->fd_count; fd++)
        dup2(SPARE_FDS_START + fd, fd);
    closefrom((int)options->fd_count);
    return 0;
}

int hs_confined_fd(const hs_confined *child) {
    return child->pidfd;
}

int hs_confined_end(hs_confined *child) {
    int status = 0;
    kill(child->pid, SIGKILL);
    waitpid(child->pid, &status, 0);
    close(child->pidfd);
    free(child);
    return status;
}

void toy_fail(const toy_trial *trial, const char *identity) {
    trial->result->verdict = HS_VERDICT_VIOLATION;
    hs_text_copy(trial->result->identity, sizeof trial->result->identity, identity);
    hs_text_copy(trial->result->message, sizeof trial->result->message, identity);
}

static unsigned choose_places(const hs_trial_request *request, uint64_t knowledge) {
    unsigned given = 0;
    for (size_t i = 0; i < request->choice_count; i++)
        given |= 1U << request->choices[i].id;
    if (request->steering == HS_STEER_CHOICES)
        return given;
    if (request->steering == HS_STEER_NEAR)
        return given | 1U << hs_mix(request->seed) % PLACES;
    uint64_t random = hs_fold(knowledge, request->seed);
    return request->index == 0 ? 0 : (random & random >> PLACES) % (1 << PLACES);
}

static void serve(hs_backend *backend) {
    hs_channel *channel = NULL;
    hs_error err;
    HS_ASSERT(hs_channel_open(&channel, &err) == 0);
    shared->executors++;
    hs_trial_request request;
    hs_trial_result result = {0};
    for (unsigned count = 0; hs_channel_next(channel, &request); count++) {
        size_t size = 0;
        uint64_t version = 0;
        const uint64_t *knowledge = hs_channel_knowledge(channel, &size, &version);
        toy_trial trial = {&request, choose_places(&request, *knowledge), count, &result};
        hs_trial_result_reset(&result);
        for (uint64_t place = 0; place < PLACES; place++)
            if (trial.places >> place & 1)
                arrput(result.choices, ((hs_choice){.id = place, .class = HS_CHOICE_SCHEDULE}));
        result.steps = arrlenu(result.choices);
        result.trace_hash = result.schedule_hash = trial.places;
        result.detail = request.flags & HS_TRIAL_EXPLAIN ? hs_new_object() : NULL;
        current->script(&trial);
        hs_channel_finish(channel, &result);
    }
}

static bool plan(hs_backend *backend, hs_trial_request *request) {
    request->data_seed = request->seed & ~UINT64_C(255);
    return true;
}

static void learn(hs_backend *backend, const hs_trial_request *request, const hs_trial_result *result) {
    current->lessons = hs_fold(hs_fold(current->lessons, request->index), result->trace_hash);
}

static const void *knowledge(hs_backend *backend, size_t *ret_size) {
    *ret_size = sizeof current->lessons;
    return &current->lessons;
}

static void describe(hs_backend *backend, json_object *detail, json_object *facts) {
    hs_set_text(facts, "target.exe.sha256", current->program);
}

static HS_NORETURN void keep(int fd) {
    hs_error err;
    for (json_object *ask = NULL; hs_frame_receive(fd, &ask, &err) > 0; json_object_put(ask)) {
        HS_AUTO_VALUE json_object *reply = hs_new_object();
        hs_set_u64(reply, "oom_kills", shared->oom_kills);
        json_object *paths = hs_set(reply, "paths", hs_new_array());
        HS_VALUE_FOREACH(path, hs_get(ask, "paths"))
            if (hs_text_is(hs_value_text(path), current->hidden_path))
                hs_push(paths, json_object_get(path));
        (void)hs_frame_send(fd, reply, &err);
    }
    _exit(0);
}

static int start_keeper(pid_t *ret_pid) {
    int ends[2];
    HS_ASSERT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    *ret_pid = fork();
    close(ends[*ret_pid == 0 ? 0 : 1]);
    if (*ret_pid == 0)
        keep(ends[1]);
    return ends[0];
}

static void read_messages(toy *self, int fd) {
    json_object_put(HS_TAKE(self->outcome));
    while (!self->outcome) {
        HS_AUTO_VALUE json_object *message = NULL;
        hs_error err;
        HS_ASSERT(hs_frame_receive(fd, &message, &err) > 0);
        const char *bytes = hs_get_text(message, "bytes", "");
        HS_APPEND(self->relayed, bytes, strlen(bytes));
        self->outcome = json_object_get(hs_get(message, "outcome"));
    }
}

void toy_run(toy *self, hs_job_mode mode) {
    current = self;
    self->lessons = 0;
    self->job.mode = mode;
    self->job.target = &self->target;
    *shared = (toy_shared){0};
    pid_t keeper = 0;
    int keeper_fd = start_keeper(&keeper);
    int daemon[2];
    HS_ASSERT(socketpair(AF_UNIX, SOCK_STREAM, 0, daemon) == 0);

    hs_backend_ops ops = {
        .name = "toy",
        .step_noun = "preemption",
        .rules_version = self->rules_version,
        .default_max_trials = 500,
        .generation_trials = 1024,
        .has_baseline = true,
        .serve = serve,
        .plan = plan,
        .learn = learn,
        .knowledge = knowledge,
        .describe = describe,
    };
    hs_run run;
    hs_run_init(&run, daemon[0], keeper_fd, NULL);
    run.job = &self->job;
    run.backend = &(hs_backend){.ops = &ops};
    if (mode == HS_JOB_SEARCH)
        hs_search(&run, NULL);
    else
        (mode == HS_JOB_REPLAY ? hs_replay : mode == HS_JOB_DOCTOR ? hs_doctor : hs_exec)(&run);
    hs_error err;
    HS_ASSERT(hs_run_finish(&run, &err) == 0);
    read_messages(self, daemon[1]);
    close(daemon[0]);
    close(daemon[1]);
    close(keeper_fd);
    waitpid(keeper, NULL, 0);
}

toy toy_new(void (*script)(const toy_trial *trial)) {
    if (!shared)
        shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return (toy){
        .script = script,
        .program = "first",
        .job = {.project = "/", .seed = 1000, .jobs = 1, .doctor_seeds = 8},
        .target = {.name = "toy",
                   .kind = HS_TARGET_PROCESS,
                   .budget.wall_secs = 30,
                   .trial_timeout_secs = 30,
                   .pids_max = 256,
                   .memory_max = HS_GIB},
    };
}

void toy_done(toy *self) {
    json_object_put(self->outcome);
    arrfree(self->relayed);
    free(self->job.bundle);
}
