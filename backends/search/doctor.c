/* SPDX-License-Identifier: Apache-2.0 */
/* Runs each seed twice: in an executor that has run other trials, as in a search, and from a cold start,
 * as in a replay. So state that leaks between trials shows, as well as a clock or a stray random number. */
#include "backends/search/doctor.h"

#include <inttypes.h>

#include "backends/search/crew.h"
#include "protocol/base/text.h"

typedef struct doctor {
    hs_run *run;
    hs_crew *warm;
    hs_crew *cold;
    hs_patience patience;
    hs_trial_result first;
    hs_trial_result second;
    hs_trial_request opening; /* trial 0, and what happened in it before any other */
    json_object *opening_events;
} doctor;

static hs_trial_request plan(hs_run *run, uint64_t index, uint64_t seed) {
    hs_trial_request request = {.index = index, .seed = seed, .data_seed = seed};
    (void)run->backend->ops->plan(run->backend, &request);
    if (hs_run_counts_steps(run))
        request.steps_max = run->job->doctor_steps;
    return request;
}

/* False, with the run inconclusive, unless the trial passed or failed. */
static bool run_rated(doctor *self, hs_crew *crew, const hs_trial_request *request, hs_trial_result *ret) {
    if (!hs_crew_run_one(crew, request, self->patience, ret)) {
        hs_run_set_inconclusive(self->run, "the time budget ran out at seed %" PRIu64, request->seed);
        return false;
    }
    if (ret->verdict == HS_VERDICT_UNRATED)
        hs_run_set_inconclusive(self->run, "seed %" PRIu64 " could not be rated (%s): %s", request->seed,
                                hs_unrated_name(ret->unrated), ret->message);
    return ret->verdict != HS_VERDICT_UNRATED;
}

static bool run_twice(doctor *self, hs_trial_request request, unsigned flags) {
    request.flags = flags;
    if (!run_rated(self, self->warm, &request, &self->first))
        return false;
    request.flags |= HS_TRIAL_COLD;
    return run_rated(self, self->cold, &request, &self->second);
}

static bool set_sides(json_object *divergence, const char *first, const char *second) {
    hs_set_text(divergence, "first", first);
    hs_set_text(divergence, "second", second);
    return true;
}

/* Each of these fills in divergence and returns true if the two trials differ in its respect. */

static bool compare_events(json_object *first, json_object *second, json_object *divergence) {
    for (size_t i = 0; i < HS_MAX(hs_value_length(first), hs_value_length(second)); i++) {
        const char *a =
            i < hs_value_length(first) ? hs_value_text(json_object_array_get_idx(first, i)) : NULL;
        const char *b =
            i < hs_value_length(second) ? hs_value_text(json_object_array_get_idx(second, i)) : NULL;
        if (!hs_text_is(a, b)) {
            hs_set_u64(divergence, "step", i);
            return set_sides(divergence, a ?: "(the end)", b ?: "(the end)");
        }
    }
    return false;
}

static bool compare_verdicts(const doctor *self, json_object *divergence) {
    const char *first = self->first.identity, *second = self->second.identity;
    return !hs_text_is(first, second) &&
           set_sides(divergence, *first ? first : "pass", *second ? second : "pass");
}

/* The cold run of a model also has, in front, whatever it printed as it was loaded. */
static bool compare_output(const doctor *self, const char *stream, json_object *divergence) {
    const char *first = hs_get_text(self->first.detail, stream, "");
    const char *second = hs_get_text(self->second.detail, stream, "");
    if (hs_run_counts_steps(self->run) ? hs_text_ends_with(second, first) : hs_text_is(first, second))
        return false;
    size_t line = 0;
    for (size_t at = 0; first[at] == second[at]; at++)
        line = first[at] == '\n' ? at + 1 : line;
    hs_set_format(divergence, "first", "%s: %.*s", stream, (int)strcspn(first + line, "\n"), first + line);
    hs_set_format(divergence, "second", "%s: %.*s", stream, (int)strcspn(second + line, "\n"), second + line);
    return true;
}

static bool compare_hashes(const doctor *self, json_object *divergence) {
    if (self->first.trace_hash == self->second.trace_hash)
        return false;
    hs_set_format(divergence, "first", "trace hash %016" PRIx64, self->first.trace_hash);
    hs_set_format(divergence, "second", "trace hash %016" PRIx64, self->second.trace_hash);
    return true;
}

/* An executor remembers the host's files, so this takes a new one. NULL if the trial was not rated. */
static json_object *fresh_opening_events(const doctor *self) {
    hs_trial_request request = self->opening;
    request.flags = HS_TRIAL_EXPLAIN | HS_TRIAL_EVENTS | HS_TRIAL_COLD;
    hs_crew *crew = hs_crew_new(self->run, 1);
    hs_trial_result result = {0};
    bool rated =
        hs_crew_run_one(crew, &request, self->patience, &result) && result.verdict != HS_VERDICT_UNRATED;
    json_object *events = rated ? json_object_get(hs_get(result.detail, "events")) : NULL;
    hs_trial_result_done(&result);
    hs_crew_free(crew);
    return events;
}

/* A change on the host that came once does not show in two more runs, but does against the first of all. */
static void find_event(doctor *self, hs_trial_request request, json_object *divergence) {
    if (!run_twice(self, request, HS_TRIAL_EXPLAIN | HS_TRIAL_EVENTS) ||
        compare_events(hs_get(self->first.detail, "events"), hs_get(self->second.detail, "events"),
                       divergence))
        return;
    HS_AUTO_VALUE json_object *events = self->opening_events ? fresh_opening_events(self) : NULL;
    if (events)
        (void)compare_events(self->opening_events, events, divergence);
}

/* False once there is a verdict. */
static bool check_seed(doctor *self, uint64_t seed) {
    hs_trial_request request = plan(self->run, 1, seed);
    if (!run_twice(self, request, HS_TRIAL_EXPLAIN))
        return false;
    HS_AUTO_VALUE json_object *divergence = hs_new_object();
    if (!compare_verdicts(self, divergence) && !compare_output(self, "stdout", divergence) &&
        !compare_output(self, "stderr", divergence) && !compare_hashes(self, divergence))
        return true;

    hs_set_seed(divergence, seed);
    hs_set(divergence, "step", NULL);
    find_event(self, request, divergence);
    const hs_backend_ops *ops = self->run->backend->ops;
    const char *first = hs_get_text(divergence, "first", ""), *second = hs_get_text(divergence, "second", "");
    hs_set_text(divergence, "source", ops->diagnose ? ops->diagnose(first, second) : NULL);
    hs_set(self->run->outcome, "divergence", HS_TAKE(divergence));
    hs_run_set_failed(self->run, NULL);
    return false;
}

/* A backend may size its strategies by trial 0. */
static bool calibrate(doctor *self) {
    hs_backend *backend = self->run->backend;
    hs_trial_request request = plan(self->run, 0, 0);
    self->opening = request;
    if (backend->ops->diagnose && !hs_run_counts_steps(self->run))
        self->opening_events = fresh_opening_events(self);
    if (!run_rated(self, self->warm, &request, &self->first))
        return false;
    backend->ops->learn(backend, &request, &self->first);
    hs_crew_teach(self->warm);
    return true;
}

void hs_doctor(hs_run *run) {
    const hs_job *job = run->job;
    hs_set(run->outcome, "divergence", NULL);
    hs_set_u64(run->outcome, "seeds", job->doctor_seeds);
    hs_set(run->outcome, "steps", NULL);
    if (hs_run_counts_steps(run))
        hs_set_u64(run->outcome, "steps", job->doctor_steps);

    doctor self = {
        .run = run,
        .warm = hs_crew_new(run, 1),
        .cold = hs_crew_new(run, 1),
        .patience = hs_patience_for_one(run),
    };
    run->progress.phase = "searching";
    bool agreed = calibrate(&self);
    for (uint64_t seed = 1; agreed && seed <= job->doctor_seeds; seed++) {
        agreed = check_seed(&self, seed);
        run->progress.trials = 2 * seed;
    }
    hs_set_bool(run->outcome, "deterministic", agreed);
    hs_crew_free(self.warm);
    hs_crew_free(self.cold);
    json_object_put(self.opening_events);
    hs_trial_result_done(&self.first);
    hs_trial_result_done(&self.second);
}
