/* SPDX-License-Identifier: Apache-2.0 */
/* Turns each request into a search or a replay, and where the machine stops into a result. */
#include "backends/sim/serve.h"

#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "backends/sim/actor/intern.h"
#include "backends/sim/check/check.h"
#include "backends/sim/explore.h"
#include "backends/sim/follow.h"
#include "backends/sim/scenario/serve.h"
#include "backends/sim/shorten.h"
#include "backends/sim/walk.h"
#include "protocol/base/containers.h"
#include "protocol/events/digest.h"

enum {
    FOLLOW_STEPS_MAX = HS_CHOICES_MAX / 4 / HS_TRACE_STEP_WORDS,
    CLOCK_SETTLE_US = 20000, /* time() reads a clock that lags by up to a tick */
};

typedef struct server {
    const hs_job *job;
    hs_machine machine;
    hs_pool pool;
    hs_explorer explorer;
    hs_trial_result result;
    uint64_t deadline_ms;
} server;

/* Sets the verdict and the trace from where the machine has stopped. */
static void conclude(server *self, const hs_trial_request *request) {
    hs_machine *machine = &self->machine;
    hs_trial_result *result = &self->result;
    result->trace_hash = result->schedule_hash =
        hs_trace_read((const uint64_t *)machine->trail->ids, machine->trail->length,
                      request->flags & HS_TRIAL_EXPLAIN, result);
    if (!machine->violated)
        return;
    result->verdict = HS_VERDICT_VIOLATION;
    hs_machine_identity(machine, result->identity);
    hs_machine_message(machine, result->message);
}

static void write_coverage(server *self) {
    hs_sim_coverage header = {self->explorer.hit_depth_limit};
    HS_APPEND(self->result.coverage, &header, sizeof header);
    hs_census_write(&self->explorer.census, &self->result.coverage);
}

/* Each counts once in a trial. The table has no kind for an `eventually`. */
static void write_properties(const hs_machine *machine, uint8_t **bytes) {
    hs_events_encode_head((hs_events_head){0}, bytes);
    for (uint64_t left = machine->always | machine->sometimes; left; left &= left - 1) {
        const hs_property *property = &machine->model.properties[__builtin_ctzll(left)];
        bool is_false = property == machine->violated || (machine->unseen & left & -left);
        hs_events_row row = {
            .id = hs_bytes_of(property->name),
            .type = property->kind == HS_ALWAYS ? HS_PROPERTY_ALWAYS : HS_PROPERTY_SOMETIMES,
            .trues = !is_false,
            .falses = is_false,
        };
        hs_events_encode_row(&row, bytes);
    }
}

static void run_seeded(server *self, const hs_trial_request *request) {
    hs_trial_result *result = &self->result;
    json_object *events = NULL;
    if (request->flags & HS_TRIAL_EVENTS) {
        result->detail = hs_new_object();
        events = hs_set(result->detail, "events", hs_new_array());
    }
    hs_explore(&self->explorer, request, self->deadline_ms, events);
    result->steps = self->machine.trail->steps;
    write_coverage(self);
    write_properties(&self->machine, &result->properties);
    conclude(self, request);
    result->schedule_hash = self->explorer.course;
    if (!self->machine.violated) {
        result->trace_hash = self->explorer.course;
        return;
    }

    /* The path gets its labels. If it does not fail again, the coordinator will find that out too. */
    HS_AUTO_ARRAY hs_choice *path = NULL;
    HS_APPEND(path, result->choices, arrlenu(result->choices));
    hs_follow(&self->machine, path, arrlenu(path));
    if (self->machine.violated)
        conclude(self, request);
}

static void run_choices(server *self, const hs_trial_request *request, const hs_choice *choices,
                        size_t count) {
    if (count > FOLLOW_STEPS_MAX) {
        hs_error err;
        (void)hs_error_say(&err, -E2BIG, "the path has %zu steps, and the limit is %d", count,
                           FOLLOW_STEPS_MAX);
        hs_channel_fail(self->machine.channel, &err);
    }
    if (request->steering == HS_STEER_PLACES)
        hs_follow_places(&self->machine, choices, count);
    else
        hs_follow(&self->machine, choices, count);
    self->result.steps = self->machine.trail->steps;
    conclude(self, request);
}

static void run_shorter(server *self, const hs_trial_request *request) {
    HS_AUTO_ARRAY hs_choice *path = hs_shorten(&self->machine, &self->pool, request);
    if (arrlenu(path) < request->choice_count)
        run_choices(self, request, path, arrlenu(path));
}

static void run_trial(server *self, const hs_trial_request *request) {
    hs_intern_trim();
    hs_trial_result_reset(&self->result);
    if (self->machine.rules->of_check)
        hs_machine_focus(&self->machine, request->identity);
    self->machine.unseen = self->machine.sometimes;
    if (request->steering == HS_STEER_EXHAUSTIVE)
        hs_check_model(&self->machine, self->job, &self->result);
    else if (request->steering == HS_STEER_CHOICES || request->steering == HS_STEER_PLACES)
        run_choices(self, request, request->choices, request->choice_count);
    else if (request->steering == HS_STEER_WALK)
        hs_set(self->result.detail = hs_new_object(), "walk", hs_sim_walk(&self->machine, request));
    else if (request->steering == HS_STEER_SHORTER)
        run_shorter(self, request);
    else
        run_seeded(self, request);
    hs_machine_stop(&self->machine);
    (void)fflush(stdout);
}

/* A child that the model forks gets no trail, so it dies as its callback returns and cannot go on serving. */
static void keep_from_children(hs_trail *trail) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t start = (uintptr_t)trail & -page;
    (void)madvise((void *)start, (uintptr_t)(trail + 1) - start, MADV_DONTFORK);
}

/* Doctor's two runs of a seed would otherwise fall in the same second, and agree about time(). */
static void await_next_second(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_REALTIME, &now);
    (void)usleep((useconds_t)(1000000 - now.tv_nsec / 1000 + CLOCK_SETTLE_US));
}

void hs_sim_serve(const hs_job *job, const hs_image *image, const hs_sim_rules *rules, uint64_t deadline_ms) {
    static server self;
    hs_channel *channel;
    hs_trial_request request;
    hs_error err;
    if (hs_channel_open(&channel, &err) < 0) {
        fprintf(stderr, "%s\n", err.message);
        return;
    }
    if (!hs_channel_next(channel, &request))
        return;
    keep_from_children(hs_channel_trail(channel));
    if (job->mode == HS_JOB_DOCTOR && image->names_a_clock && (request.flags & HS_TRIAL_COLD) &&
        (request.seed == 1 || (request.flags & HS_TRIAL_EVENTS)))
        await_next_second();

    /* Loading is part of the first trial, so that a crash in it is the model's failure. */
    HS_AUTO_FREE char *path = NULL;
    if (hs_image_open(image, &path, &err) < 0)
        hs_channel_fail(channel, &err);
    if (image->is_scenario) {
        hs_scenario_serve(channel, &(hs_scenario_order){job, rules, path, image->size, deadline_ms});
        return;
    }
    hs_machine_init(&self.machine, channel, job->target->sim, path, rules);
    hs_pool_init(&self.pool, &self.machine);
    self.explorer = (hs_explorer){.machine = &self.machine, .pool = &self.pool};
    self.job = job;
    self.deadline_ms = deadline_ms;
    do {
        run_trial(&self, &request);
        hs_channel_finish(channel, &self.result);
    } while (hs_channel_next(channel, &request));
}
