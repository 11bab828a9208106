/* SPDX-License-Identifier: Apache-2.0 */
/* Shares trials among executors and waits for them, in the coordinator's only poll loop.
 *
 * 1. A seat's share is a run of consecutive trials, next to end. It is posted as one batch, or as several
 *    if the executor stops early or dies.
 * 2. Shares are handed out in order, so when a trial is a violation every earlier one has a seat already.
 * 3. No executor is running a trial when hs_crew_run returns. */
#include "backends/search/crew.h"

#include <sys/wait.h>

#include "backends/search/casualty.h"
#include "backends/search/spelling.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"
#include "protocol/base/frame.h"

enum {
    /* How often timeouts are checked. Results do not wait for this: they ring. */
    TICK_MS = 50,
    /* A shorter share is not worth two wake-ups, and a longer one leaves the others idle at the end. */
    SHARE_NS_MIN = 100 * 1000,
    SHARE_NS_MAX = 50 * 1000 * 1000,
    SWEEP_SHRINKAGE_MAX = 32,
    EXECUTORS_MAX = 128, /* their descriptors fit under the usual limit of 1024 */
};

typedef struct seat {
    hs_executor *executor;
    size_t next;
    size_t end;
    uint64_t posted_ns;
    hs_limit_counts limits_before; /* the batch */
    uint64_t oom_kills_before;     /* the executor */
    uint64_t heartbeat;
    uint64_t moved_ms;
    uint64_t output_before; /* what the batch's finished trials wrote */
} seat;

struct hs_crew {
    hs_run *run;
    seat *seats;
    struct pollfd *watches; /* each seat's, then the daemon's */
    hs_limit_counts limits;
    uint64_t knowledge_version;
    uint8_t *lent;     /* an array, or NULL */
    uint64_t start_ns; /* what the first batch took: the price of another executor */
    uint64_t busy_ns;
    double unit_ns; /* what the latest batch took for each unit of trial_size */
    uint64_t stalled_ms;
    hs_roster single;

    /* Of the call under way. */
    hs_roster *roster;
    hs_patience patience;
    size_t unassigned;
    size_t end;
    size_t finished_count;
    uint64_t finished_steps;
};

void hs_roster_add(hs_roster *roster, const hs_trial_request *request) {
    arrput(roster->requests, *request);
    arrput(roster->finished, false);
    if (arrlenu(roster->results) < arrlenu(roster->requests))
        arrput(roster->results, (hs_trial_result){0});
}

void hs_roster_clear(hs_roster *roster) {
    HS_CLEAR(roster->requests);
    HS_CLEAR(roster->finished);
}

void hs_roster_done(hs_roster *roster) {
    HS_FOREACH(result, roster->results)
        hs_trial_result_done(result);
    arrfree(roster->requests);
    arrfree(roster->results);
    arrfree(roster->finished);
}

size_t hs_crew_size_for(const hs_job *job) {
    return HS_MIN(hs_job_width(job), EXECUTORS_MAX);
}

hs_crew *hs_crew_new(hs_run *run, size_t size_max) {
    hs_crew *crew = HS_NEW(hs_crew);
    crew->run = run;
    for (size_t i = 0; i < size_max; i++)
        arrput(crew->seats, (seat){0});
    arrsetlen(crew->watches, size_max * HS_WATCH_COUNT + 1);
    crew->limits = hs_run_ask_limits(run);
    crew->knowledge_version = 1;
    return crew;
}

void hs_crew_free(hs_crew *crew) {
    if (!crew)
        return;
    hs_crew_dismiss(crew);
    hs_roster_done(&crew->single);
    arrfree(crew->lent);
    arrfree(crew->seats);
    arrfree(crew->watches);
    free(crew);
}

static bool is_busy(const seat *place) {
    return place->next < place->end;
}

static void vacate(seat *place) {
    hs_executor_free(place->executor);
    *place = (seat){0};
}

void hs_crew_dismiss(hs_crew *crew) {
    HS_FOREACH(place, crew->seats)
        vacate(place);
}

void hs_crew_teach(hs_crew *crew) {
    crew->knowledge_version++;
}

void hs_crew_lend(hs_crew *crew, uint8_t *knowledge) {
    arrfree(crew->lent);
    crew->lent = knowledge;
    hs_crew_teach(crew);
}

bool hs_crew_has_run(const hs_crew *crew) {
    return crew->start_ns > 0;
}

static void note_movement(hs_crew *crew, seat *place) {
    place->moved_ms = hs_run_now_ms(crew->run);
    place->heartbeat = place->executor->dispatch.board->trail.heartbeat;
}

/* Accounts for the result of the seat's next trial. */
static void advance(hs_crew *crew, seat *place) {
    size_t trial = place->next++;
    crew->roster->finished[trial] = true;
    crew->finished_count++;
    crew->finished_steps += crew->roster->results[trial].steps;
    if (crew->roster->results[trial].verdict == HS_VERDICT_VIOLATION &&
        !(crew->roster->requests[trial].flags & HS_TRIAL_SWEEP)) {
        crew->end = HS_MIN(crew->end, trial + 1);
        place->end = place->next;
    }
}

/* Posts what is left of the seat's share, if anything is. */
static void post(hs_crew *crew, seat *place) {
    if (!is_busy(place) || hs_run_halted(crew->run))
        return;
    if (!place->executor)
        place->oom_kills_before = crew->limits.oom_kills;
    hs_error err;
    if (!place->executor && hs_executor_start(crew->run, &place->executor, &err) < 0) {
        hs_run_abort(crew->run, &err);
        return;
    }
    hs_backend *backend = crew->run->backend;
    const hs_trial_request *requests = &crew->roster->requests[place->next];
    if (backend->ops->knowledge) {
        size_t size = arrlenu(crew->lent);
        const void *knowledge = crew->lent ? crew->lent : backend->ops->knowledge(backend, &size);
        hs_dispatch_teach(&place->executor->dispatch, knowledge, size, crew->knowledge_version);
    }
    place->posted_ns = hs_clock_monotonic_ns();
    place->limits_before = crew->limits;
    place->output_before = 0;
    note_movement(crew, place);
    hs_executor_post(place->executor, requests, backend->ops->one_trial_each ? 1 : place->end - place->next);
}

/* A model's trials differ ten thousandfold in length, and say so beforehand. A program's count as equal. */
static double trial_size(const hs_crew *crew, size_t trial) {
    return hs_run_counts_steps(crew->run) ? (double)HS_MAX(crew->roster->requests[trial].steps_max, 1) : 1;
}

/* Each executor must be paid for by the work, done or foreseen, and each share must be worth handing out. */
static size_t choose_width(const hs_crew *crew, size_t count, double trial_ns) {
    double work_ns = (double)count * trial_ns;
    double paid_for = ((double)crew->busy_ns + work_ns) / (double)(crew->start_ns + 1);
    double worthwhile = HS_MAX(HS_MIN(paid_for, work_ns / SHARE_NS_MIN), 1);
    return (size_t)HS_MIN(worthwhile, (double)HS_MIN(count, arrlenu(crew->seats)));
}

/* A sweep's shares shrink towards the end of the list, so that the executors finish together. Trials that
 * have a snapshot in common stay in one share, if that leaves work for the others. */
static size_t end_sweep_share(const hs_crew *crew, size_t width, size_t share) {
    const hs_trial_request *requests = crew->roster->requests;
    size_t first = crew->unassigned, fair = (crew->end - first + width - 1) / width;
    size_t end = first + HS_MIN(share, HS_MAX(fair / 2, HS_MIN(fair, share / SWEEP_SHRINKAGE_MAX + 1)));
    while (end < first + fair && requests[end].data_seed == requests[end - 1].data_seed)
        end++;
    return end;
}

static void hand_out(hs_crew *crew, size_t width, size_t share) {
    for (seat *place = crew->seats; place < crew->seats + width; place++) {
        if (!is_busy(place) && crew->unassigned < crew->end) {
            place->next = crew->unassigned;
            bool is_sweep = crew->roster->requests[place->next].flags & HS_TRIAL_SWEEP;
            place->end = crew->unassigned =
                is_sweep ? end_sweep_share(crew, width, share) : HS_MIN(crew->unassigned + share, crew->end);
            post(crew, place);
        }
    }
}

static void time_batch(hs_crew *crew, const seat *place, size_t trials) {
    uint64_t spent_ns = hs_clock_monotonic_ns() - place->posted_ns;
    crew->start_ns = crew->start_ns ?: spent_ns;
    crew->busy_ns += spent_ns;
    if (place->next > 0) /* a target that fails to load has finished none */
        crew->unit_ns = (double)spent_ns / (double)trials / trial_size(crew, place->next - 1);
}

/* What the executor could not know: its own output, where links lead, and whether a limit of the sandbox was
 * the cause. Limits are counted for the whole job, so a violation is doubted only if its trial ran alone, as
 * every failure does when it is confirmed. */
static void complete_result(hs_crew *crew, seat *place) {
    const hs_trial_request *request = &crew->roster->requests[place->next];
    hs_trial_result *result = &crew->roster->results[place->next];
    if (request->flags & HS_TRIAL_EXPLAIN) {
        hs_executor_drain(place->executor);
        hs_executor_add_output(place->executor, result);
        hs_respell_trial(crew->run, result);
    }
    if (result->unrated == HS_UNRATED_HOST_FAILURE ||
        (result->verdict != HS_VERDICT_PASS && (request->flags & HS_TRIAL_COLD))) {
        crew->limits = hs_run_ask_limits(crew->run);
        (void)hs_casualty_blame_limit(crew->run->job->target, place->limits_before, crew->limits, result);
    }
}

static hs_take collect(hs_crew *crew, seat *place) {
    size_t first = place->next;
    hs_take take = HS_TAKE_OVER;
    while (is_busy(place) &&
           (take = hs_dispatch_take(&place->executor->dispatch, &crew->roster->results[place->next])) ==
               HS_TAKE_RESULT) {
        complete_result(crew, place);
        advance(crew, place);
    }
    if (place->next > first) {
        place->output_before = hs_executor_output_size(place->executor);
        note_movement(crew, place);
    }
    return is_busy(place) ? take : HS_TAKE_OVER;
}

/* For a trial that is still running. */
static hs_mishap find_mishap(hs_crew *crew, seat *place) {
    const hs_executor *executor = place->executor;
    if (!executor->process)
        return HS_MISHAP_DEATH;
    if (hs_executor_output_size(executor) - place->output_before > hs_output_bytes_max(executor))
        return HS_MISHAP_FLOOD;
    if (executor->dispatch.board->trail.heartbeat != place->heartbeat)
        note_movement(crew, place);
    bool overdue = hs_run_now_ms(crew->run) - place->moved_ms >= crew->patience.timeout_ms;
    return overdue ? HS_MISHAP_TIMEOUT : HS_MISHAP_NONE;
}

static void bury(hs_crew *crew, seat *place, hs_mishap mishap) {
    hs_executor *executor = place->executor;
    hs_executor_end(executor);
    hs_executor_drain(executor);
    hs_error err;
    if (mishap == HS_MISHAP_DEATH && hs_dispatch_error(&executor->dispatch, &err) < 0) {
        hs_run_abort(crew->run, &err);
        return;
    }
    crew->limits = hs_run_ask_limits(crew->run);
    const hs_trial_request *request = &crew->roster->requests[place->next];
    hs_trial_result *result = &crew->roster->results[place->next];
    /* It may have been killed between two batches, and that kill counted before this one was posted. */
    if (mishap == HS_MISHAP_DEATH && WIFSIGNALED(executor->wait_status) &&
        WTERMSIG(executor->wait_status) == SIGKILL)
        place->limits_before.oom_kills = place->oom_kills_before;
    hs_casualty_judge(executor, mishap, request, place->limits_before, crew->limits, result);
    if (request->flags & HS_TRIAL_EXPLAIN)
        hs_executor_add_output(executor, result);
    advance(crew, place);
}

static void read_found(const hs_trail *trail, hs_progress *progress) {
    uint64_t given = trail->found_size, end = HS_MIN(given, sizeof trail->found);
    while (progress->found_size < end) {
        uint8_t copy[sizeof trail->found]; /* which the executor cannot change while it is read */
        size_t left = end - progress->found_size;
        memcpy(copy, trail->found + progress->found_size, left);
        HS_AUTO_VALUE json_object *row = NULL;
        hs_error ignored;
        int size = hs_frame_decode(copy, left, &row, &ignored);
        if (size <= 0)
            return;
        progress->found = progress->found ?: hs_new_array();
        hs_push(progress->found, hs_dispatch_clean(row));
        progress->found_size += (size_t)size;
    }
}

/* A check is one long trial, so its progress is on the trail. Finishing clears that. */
static void follow_check(hs_crew *crew, const seat *place) {
    const hs_trail *trail = &place->executor->dispatch.board->trail;
    hs_progress *progress = &crew->run->progress;
    uint64_t steps = trail->steps, states = trail->states, depth = trail->depth;
    progress->steps = HS_MAX(progress->steps, steps);
    progress->states = HS_MAX(progress->states, states);
    progress->depth = HS_MAX(progress->depth, depth);
    read_found(trail, progress);
}

static void attend(hs_crew *crew, seat *place, const struct pollfd *watches) {
    hs_executor_attend(place->executor, watches);
    if (crew->roster->requests[place->next].steering == HS_STEER_EXHAUSTIVE)
        follow_check(crew, place);
    hs_take take = collect(crew, place);
    size_t trials = place->executor->dispatch.taken;
    if (take != HS_TAKE_OVER) {
        hs_mishap mishap = take == HS_TAKE_GARBAGE ? HS_MISHAP_GARBAGE : find_mishap(crew, place);
        if (mishap == HS_MISHAP_NONE)
            return;
        bury(crew, place, mishap);
        trials++;
    }
    time_batch(crew, place, HS_MAX(trials, 1));
    if (!place->executor->process || crew->run->backend->ops->one_trial_each)
        hs_executor_free(HS_TAKE(place->executor));
    post(crew, place);
}

/* False if no seat is busy. */
static bool wait_once(hs_crew *crew, size_t width) {
    bool any_busy = false;
    for (size_t i = 0; i < width; i++) {
        seat *place = &crew->seats[i];
        if (is_busy(place) && place->next >= crew->end)
            vacate(place);
        struct pollfd *watches = &crew->watches[i * HS_WATCH_COUNT];
        for (int watch = 0; watch < HS_WATCH_COUNT; watch++)
            watches[watch] = (struct pollfd){.fd = -1};
        if (is_busy(place))
            hs_executor_watch(place->executor, watches);
        any_busy |= is_busy(place);
    }
    if (!any_busy)
        return false;

    struct pollfd *daemon = &crew->watches[width * HS_WATCH_COUNT];
    *daemon = (struct pollfd){.fd = crew->run->daemon_fd, .events = POLLIN};
    (void)poll(crew->watches, width * HS_WATCH_COUNT + 1, TICK_MS);
    if (daemon->revents)
        hs_run_hear_daemon(crew->run);
    for (size_t i = 0; i < width; i++)
        if (is_busy(&crew->seats[i]))
            attend(crew, &crew->seats[i], &crew->watches[i * HS_WATCH_COUNT]);
    hs_run_send_progress(crew->run, crew->finished_count, crew->finished_steps);
    return true;
}

void hs_crew_run(hs_crew *crew, hs_roster *roster, size_t first, hs_patience patience) {
    size_t count = arrlenu(roster->requests) - first;
    if (count == 0)
        return;
    memset(roster->finished + first, 0, count * sizeof *roster->finished);
    crew->roster = roster;
    crew->patience = patience;
    crew->unassigned = first;
    crew->end = first + count;
    crew->finished_count = 0;
    crew->finished_steps = 0;

    double trial_ns = crew->unit_ns * trial_size(crew, first);
    size_t width = choose_width(crew, count, trial_ns);
    size_t share = HS_MIN((count + width - 1) / width, 1 + (size_t)(SHARE_NS_MAX / (trial_ns + 1)));
    while (hs_run_now_ms(crew->run) < patience.deadline_ms) {
        hand_out(crew, width, share);
        if (hs_run_halted(crew->run) || !wait_once(crew, width))
            break;
    }
    HS_FOREACH(place, crew->seats) {
        if (!is_busy(place))
            continue;
        crew->stalled_ms = HS_MAX(crew->stalled_ms, hs_run_now_ms(crew->run) - place->moved_ms);
        vacate(place);
    }
}

uint64_t hs_crew_stalled_ms(const hs_crew *crew) {
    return crew->stalled_ms;
}

bool hs_crew_run_one(hs_crew *crew, const hs_trial_request *request, hs_patience patience,
                     hs_trial_result *ret) {
    if (request->flags & HS_TRIAL_COLD)
        hs_crew_dismiss(crew);
    hs_roster_clear(&crew->single);
    hs_roster_add(&crew->single, request);
    hs_crew_run(crew, &crew->single, 0, patience);
    if (request->flags & HS_TRIAL_COLD)
        hs_crew_dismiss(crew);
    if (crew->single.finished[0])
        hs_trial_result_swap(ret, &crew->single.results[0]);
    return crew->single.finished[0];
}

hs_patience hs_patience_for_one(const hs_run *run) {
    uint64_t timeout_ms = hs_run_timeout_ms(run);
    return (hs_patience){
        .deadline_ms = hs_run_deadline_ms(run, run->job->target->budget.wall_secs) + timeout_ms,
        .timeout_ms = timeout_ms,
    };
}

void hs_run_cold(hs_run *run, const hs_trial_request *request, hs_trial_result *ret) {
    HS_CLEANUP(hs_crew_freep) hs_crew *crew = hs_crew_new(run, 1);
    if (!hs_crew_run_one(crew, request, hs_patience_for_one(run), ret))
        hs_trial_set_unrated(ret, HS_UNRATED_TIMEOUT, "it had not ended when its time ran out");
}
