/* SPDX-License-Identifier: Apache-2.0 */
/* Cuts a run's trials into shares, has them run by workers or here, and puts the results back in order.
 *
 * 1. The shares are consecutive, and start at the first trial whose result has not been taken.
 * 2. A share's id changes whenever it is offered, so a late or repeated delivery finds no share.
 * 3. A delivery is taken from the front, trial by trial. What it lacks is offered again.
 * 4. A violation from a worker that is not trusted is run again here, and that result is the one that counts.
 */
#include "backends/search/spread.h"

#include "backends/search/market.h"
#include "backends/search/parcel.h"
#include "backends/search/share.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"

enum {
    /* A shorter share is not worth its four writes to the store, and a longer one leaves the others idle. */
    SHARE_MS_MIN = 40,
    SHARE_MS_MAX = 1000,
    /* With more workers than this both grow, up to a point, so that the store's work does not. */
    WORKERS_FEW = 40,
    SHARE_GROWTH_MAX = 10,
    FIRST_TRIAL_MS = 3000,      /* with the start of its sandbox */
    SHARES_A_WORKER = 2,        /* on offer at once, so that its next is waiting */
    OFFERED_TRIALS_MAX = 16384, /* in one call to the daemon */
    SHARES_MAX = 8192,
    HELD_BYTES_MAX = 32 << 20,
    /* The server takes a share back that is this many times overdue, if it runs trials and has no others. */
    OVERDUE_FACTOR = 4,
    OVERDUE_MS_MIN = 1000,
};

typedef struct share {
    uint64_t id; /* 0 unless it is on offer */
    uint64_t first, count;
    uint64_t offered_ms;
    uint8_t *results;      /* an array; NULL until there are some */
    size_t taken;          /* of its bytes */
    json_object *delivery; /* NULL if it ran here */
} share;

/* Sums over the latest trials. */
typedef struct pace {
    double trials, ms, bytes;
} pace;

struct hs_spread {
    hs_run *run;
    hs_crew *crew;
    hs_spread_plan *plan;
    void *context;
    hs_market market;
    share *shares; /* an array */
    uint64_t last_id;
    uint64_t uncut; /* the first trial that is in no share */
    size_t held_bytes;
    pace pace;
    bool has_taught;

    /* Of the call under way. */
    hs_roster *roster;
    hs_patience patience;
    uint64_t base; /* the trial that the roster starts with */
    uint64_t horizon;
    uint64_t taken;
};

hs_spread *hs_spread_new(hs_run *run, hs_crew *crew, hs_spread_plan *plan, void *context) {
    hs_spread *self = HS_NEW(hs_spread);
    *self = (hs_spread){run, crew, plan, context, hs_market_of(run)};
    return self;
}

static void empty(hs_spread *self, share *part) {
    if (part->id)
        hs_market_withdraw(&self->market, part->id);
    self->held_bytes -= arrlenu(part->results);
    arrfree(part->results);
    json_object_put(part->delivery);
    *part = (share){.first = part->first, .count = part->count};
}

static void drop_all(hs_spread *self) {
    HS_FOREACH(part, self->shares)
        empty(self, part);
    arrfree(self->shares);
}

void hs_spread_free(hs_spread *self) {
    drop_all(self);
    hs_market_done(&self->market);
    free(self);
}

void hs_spread_report(const hs_spread *self) {
    hs_market_report(&self->market);
}

static void note_pace(hs_spread *self, uint64_t trials, double ms, size_t bytes) {
    pace *old = &self->pace;
    *old = (pace){old->trials * 3 / 4 + (double)trials, old->ms * 3 / 4 + ms,
                  old->bytes * 3 / 4 + (double)bytes};
}

static double trial_ms(const hs_spread *self) {
    return self->pace.trials > 0 ? HS_MAX(self->pace.ms / self->pace.trials, 1e-6) : SHARE_MS_MAX;
}

static double ms_since(uint64_t start_ns) {
    return (double)(hs_clock_monotonic_ns() - start_ns) / 1e6;
}

/* Shares shrink towards the end, so that all finish together. */
static uint64_t choose_size(const hs_spread *self) {
    uint64_t left = self->horizon - self->uncut;
    uint64_t hands = HS_MAX(self->market.workers + !hs_market_is_all(&self->market), 1);
    double growth =
        self->pace.trials > 0 ? HS_MIN(HS_MAX((double)hands / WORKERS_FEW, 1), SHARE_GROWTH_MAX) : 1;
    double size = (double)left / (double)(SHARES_A_WORKER * hands);
    size = HS_MAX(size, growth * SHARE_MS_MIN / trial_ms(self));
    /* Many shares of one length would all come back at once. */
    double stagger = (double)(self->last_id % WORKERS_FEW) / WORKERS_FEW;
    size = HS_MIN(size, (growth - stagger * (growth - 1) / 2) * SHARE_MS_MAX / trial_ms(self));
    uint64_t one_round = HS_MIN(self->market.width, left / hands);
    size = HS_MAX(size, (double)one_round);
    if (self->pace.bytes > 0)
        size = HS_MIN(size, HS_PARCEL_RESULTS_BYTES_MAX * self->pace.trials / (2 * self->pace.bytes));
    return HS_MIN((uint64_t)HS_MIN(HS_MAX(size, 1), HS_PARCEL_TRIALS_MAX), left);
}

/* Returns whether there was room for another. */
static bool cut(hs_spread *self) {
    if (self->uncut == self->horizon || self->held_bytes >= HELD_BYTES_MAX ||
        arrlenu(self->shares) >= SHARES_MAX)
        return false;
    arrput(self->shares, ((share){.first = self->uncut, .count = choose_size(self)}));
    self->uncut += arrlast(self->shares).count;
    return true;
}

static hs_trial_request *requests_of(const hs_spread *self, const share *part) {
    hs_trial_request *requests = NULL;
    for (uint64_t trial = part->first; trial < part->first + part->count; trial++)
        arrput(requests, self->plan ? self->plan(self->context, self->run->job->seed + trial)
                                    : self->roster->requests[trial - self->base]);
    return requests;
}

static double away_ms(const share *part) {
    return (double)(hs_clock_monotonic_ms() - part->offered_ms + 1);
}

static bool is_waiting(const share *part) {
    return !part->id && !part->results;
}

static void offer(hs_spread *self, share *part) {
    if (!self->has_taught)
        hs_market_teach(&self->market);
    self->has_taught = true;
    HS_AUTO_ARRAY hs_trial_request *requests = requests_of(self, part);
    part->id = ++self->last_id;
    part->offered_ms = hs_clock_monotonic_ms();
    hs_market_offer(&self->market, part->id, requests, part->count);
}

/* Until a trial has been timed shares have one each, which is not worth sending to all unless it is slow. */
static uint64_t count_wanted(const hs_spread *self) {
    uint64_t workers = HS_MAX(self->market.workers, hs_market_is_all(&self->market));
    bool may_be_quick = self->pace.trials == 0 && (!self->shares || away_ms(self->shares) < FIRST_TRIAL_MS);
    return SHARES_A_WORKER * (may_be_quick ? HS_MIN(workers, 1) : workers);
}

/* Every share that is waiting, but for one that is kept, and new ones until each worker has its number. */
static void offer_more(hs_spread *self, size_t kept) {
    uint64_t wanted = count_wanted(self);
    uint64_t on_offer = 0, trials = 0;
    for (size_t i = 0; wanted > 0 && trials < OFFERED_TRIALS_MAX; i++) {
        if (i == arrlenu(self->shares) && (on_offer >= wanted || !cut(self)))
            break;
        share *part = &self->shares[i];
        if (i != kept && is_waiting(part)) {
            offer(self, part);
            trials += part->count;
        }
        on_offer += part->id != 0;
    }
}

/* How many results there are; 0 if any is garbled. */
static uint64_t count_results(const uint8_t *results) {
    HS_AUTO_RESULT hs_trial_result scratch = {0};
    uint64_t count = 0;
    for (size_t offset = 0; offset < arrlenu(results); count++)
        if (hs_parcel_take_result(results, &offset, &scratch) == HS_PARCEL_GARBAGE)
            return 0;
    return count;
}

/* Takes results, which are those of the share's first count trials. The others become a share of their own.
 */
static void fill(hs_spread *self, size_t index, uint8_t *results, uint64_t count, double ms) {
    share *part = &self->shares[index];
    share rest = {.first = part->first + count, .count = part->count - count};
    part->results = results;
    part->count = count;
    self->held_bytes += arrlenu(results);
    note_pace(self, count, ms, arrlenu(results));
    if (rest.count > 0)
        arrins(self->shares, index + 1, rest);
}

static void accept_delivery(hs_spread *self, json_object *delivery) {
    size_t index = 0;
    while (index < arrlenu(self->shares) &&
           self->shares[index].id != hs_get_u64(delivery, "share", UINT64_MAX))
        index++;
    if (index == arrlenu(self->shares))
        return;
    share *part = &self->shares[index];
    part->id = 0;
    HS_AUTO_ARRAY uint8_t *results = NULL;
    uint64_t count = hs_parcel_unwrap(hs_get(delivery, "results"), HS_PARCEL_RESULTS_BYTES_MAX, &results)
                         ? count_results(results)
                         : 0;
    if (count == 0 || count > part->count) {
        hs_market_reject(&self->market, delivery);
        return;
    }
    json_object_object_del(delivery, "results");
    part->delivery = json_object_get(delivery);
    self->run->remark = self->run->remark ?: hs_get_u64(delivery, "remark", 0);
    /* It cannot have taken longer than it was away. */
    fill(self, index, HS_TAKE(results), count,
         HS_MIN((double)hs_get_u64(delivery, "elapsed_us", 0) / 1000, away_ms(part)));
}

static void tend(hs_spread *self) {
    HS_AUTO_VALUE json_object *deliveries = hs_market_tend(&self->market);
    HS_VALUE_FOREACH(delivery, deliveries)
        accept_delivery(self, delivery);
}

static bool is_overdue(const hs_spread *self, const share *part) {
    return self->market.workers == 0 ||
           away_ms(part) > OVERDUE_MS_MIN + OVERDUE_FACTOR * (double)part->count * trial_ms(self);
}

/* The index of the share for the server to run next, or SIZE_MAX. */
static size_t choose_own(hs_spread *self) {
    if (hs_market_is_all(&self->market))
        return SIZE_MAX;
    if (self->shares && self->shares[0].id && is_overdue(self, self->shares))
        empty(self, self->shares);
    for (size_t i = 0; i < arrlenu(self->shares); i++)
        if (is_waiting(&self->shares[i]))
            return i;
    return cut(self) ? arrlenu(self->shares) - 1 : SIZE_MAX;
}

static void run_own(hs_spread *self, uint64_t first) {
    size_t index = 0;
    while (self->shares[index].first != first)
        index++;
    HS_AUTO_ARRAY hs_trial_request *requests = requests_of(self, &self->shares[index]);
    uint64_t start_ns = hs_clock_monotonic_ns(), count;
    uint8_t *results =
        hs_share_run(self->run, self->crew, requests, arrlenu(requests), self->patience, SIZE_MAX, &count);
    self->market.worked_ms = hs_clock_monotonic_ms();
    if (results)
        fill(self, index, results, count, ms_since(start_ns));
}

static void get_on(hs_spread *self) {
    size_t own = choose_own(self);
    uint64_t own_first = own == SIZE_MAX ? 0 : self->shares[own].first;
    offer_more(self, own);
    if (own == SIZE_MAX)
        hs_market_wait(&self->market);
    tend(self);
    if (own != SIZE_MAX)
        run_own(self, own_first);
    hs_run_send_progress(self->run, self->taken, 0);
}

/* Replaces the results at these places of the roster with the server's own. Returns how many violations that
 * undid. */
static uint64_t run_again(hs_spread *self, const size_t *places) {
    hs_roster *roster = self->roster;
    HS_CLEANUP(hs_roster_done) hs_roster again = {0};
    HS_FOREACH(place, places)
        hs_roster_add(&again, &roster->requests[*place]);
    hs_crew_run(self->crew, &again, 0, self->patience);
    uint64_t disputed = 0;
    for (size_t i = 0; i < arrlenu(places); i++) {
        hs_trial_result *claimed = &roster->results[places[i]];
        roster->finished[places[i]] = again.finished[i];
        disputed += again.finished[i] && claimed->verdict == HS_VERDICT_VIOLATION &&
                    !hs_trial_fails_as(&again.results[i], claimed->identity);
        hs_trial_result_swap(claimed, &again.results[i]);
    }
    return disputed;
}

static bool ends_list(const hs_spread *self, size_t place) {
    return !self->roster->finished[place] ||
           (!self->plan && self->roster->results[place].verdict == HS_VERDICT_VIOLATION);
}

/* Moves results from the first share to the roster. Returns false if no more of them are wanted. */
static bool take(hs_spread *self) {
    hs_roster *roster = self->roster;
    share *part = self->shares;
    bool is_doubted = part->delivery && !hs_get_bool(part->delivery, "trusted");
    HS_AUTO_ARRAY size_t *doubted = NULL;
    size_t start = part->first - self->base, end = start;
    do {
        hs_trial_result *result = &roster->results[end];
        hs_trial_result_reset(result);
        if (hs_parcel_take_result(part->results, &part->taken, result) != HS_PARCEL_RESULT ||
            (is_doubted && result->verdict == HS_VERDICT_VIOLATION))
            arrput(doubted, end);
        result->is_unverified = is_doubted;
        roster->finished[end++] = true;
    } while (end - start < part->count && end < arrlenu(roster->requests) && !ends_list(self, end - 1));

    uint64_t disputed = doubted ? run_again(self, doubted) : 0;
    if (part->delivery)
        hs_market_credit(&self->market, part->delivery, end - start, disputed);
    self->taken += end - start;
    part->first += end - start;
    part->count -= end - start;
    if (part->count == 0) {
        empty(self, part);
        arrdel(self->shares, 0);
    }
    HS_FOREACH(place, doubted)
        if (ends_list(self, *place))
            return false;
    return end < arrlenu(roster->requests) && !ends_list(self, end - 1);
}

/* The daemon is not even asked about work that would be over before a worker had started. */
static bool wants_workers(hs_spread *self) {
    if (self->shares || hs_market_is_all(&self->market))
        return true;
    if (self->pace.trials == 0 || (double)(self->horizon - self->uncut) * trial_ms(self) < 2 * SHARE_MS_MIN)
        return false;
    tend(self);
    return self->market.workers > 0;
}

static void run_here(hs_spread *self, size_t first) {
    uint64_t start_ns = hs_clock_monotonic_ns();
    hs_crew_run(self->crew, self->roster, first, self->patience);
    note_pace(self, arrlenu(self->roster->requests) - first, ms_since(start_ns), 0);
    self->market.worked_ms = hs_clock_monotonic_ms();
}

void hs_spread_run(hs_spread *self, hs_roster *roster, size_t first, hs_patience patience) {
    hs_run *run = self->run;
    size_t length = arrlenu(roster->requests);
    if (run->job->reach == HS_REACH_HERE || first == length) {
        hs_crew_run(self->crew, roster, first, patience);
        return;
    }
    self->roster = roster;
    self->patience = patience;
    self->taken = 0;
    self->base = roster->requests[0].seed - run->job->seed;
    self->horizon = self->plan ? run->job->target->budget.max_trials : self->base + length;
    self->has_taught &= self->plan != NULL;
    if (!self->shares)
        self->uncut = self->base + first;
    if (!wants_workers(self)) {
        run_here(self, first);
        return;
    }
    memset(roster->finished + first, 0, (length - first) * sizeof *roster->finished);
    for (bool goes_on = true; goes_on && !hs_run_halted(run);) {
        if (self->shares && self->shares[0].results)
            goes_on = take(self);
        else if ((goes_on = hs_run_now_ms(run) < patience.deadline_ms))
            get_on(self);
    }
    if (self->plan && roster->finished[length - 1])
        offer_more(self, SIZE_MAX);
    else
        drop_all(self);
    if (self->market.changes)
        tend(self);
}
