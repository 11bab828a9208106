/* SPDX-License-Identifier: Apache-2.0 */
/* The scheduler's state, shared by the files of this folder, and the terms of a scheduling choice.
 *
 * The default policy: keep running; when a thread waits, ends or uses up its slice, run the one that has
 * been runnable longest; fire no timer early. A schedule is the list of departures from that. */
#pragma once

#include "backends/process/native/cpu/cpu.h"
#include "backends/process/native/kernel/world.h"

/* Where in a thread's own progress a choice falls. The numbers are in bundles. */
typedef enum hs_place {
    HS_PLACE_BEFORE = 0, /* the instruction at a site */
    HS_PLACE_AFTER = 1,  /* the system call at a site */
    HS_PLACE_WAIT = 2,   /* its nth wait at a site */
    HS_PLACE_SLICE = 3,  /* the end of its nth slice */
    HS_PLACE_EXIT = 4,
    HS_PLACE_READ = 5,    /* within the system call at a site */
    HS_PLACE_REQUEST = 6, /* the nth request for a choice whose id is the site and whose key is the thread */
    HS_PLACE_OFFER = 7, /* the nth offer of the fault that the site names, to the boot that the thread does */
    HS_PLACE_TIME = 8,  /* a fault of a cluster: the visit is its start and the thread its length, in ms */
} hs_place;

typedef struct hs_position {
    uint64_t thread_id;
    hs_place place;
    uint64_t site_id;
    uint64_t visit;
} hs_position;

typedef enum hs_action {
    HS_ACTION_DEFAULT = 0,
    HS_ACTION_RUN = 1,   /* run the target */
    HS_ACTION_SPLIT = 2, /* the same, between the load and the store of an unlocked update */
    HS_ACTION_TIMER = 3, /* move the clock to the target's deadline, as if all others had stalled */
    HS_ACTION_SHORT_READ = 4,
    HS_ACTION_STALL = 5, /* the thread does not run for a while, whatever the others do */
    HS_ACTION_ANSWER = 6,
    HS_ACTION_FAULT = 7,
} hs_action;

typedef struct hs_move {
    hs_action action;
    struct hs_runner *target;
    uint64_t stall_ns;
} hs_move;

typedef struct hs_runner {
    TAILQ_ENTRY(hs_runner) link;
    bool queued;
    hs_thread *thread;
    uint64_t id;     /* from its ancestry, so that it does not depend on the schedule */
    uint64_t number; /* in order of creation, for people */
    uint64_t children;
    uint64_t slices;
    uint64_t wakes;
    uint64_t waits_since_ns; /* 0 unless it waits in a system call */
    uint32_t long_timeouts;  /* that have expired since the start, after more than HS_EARLY_NS_MAX */
    size_t counter_set;
    hs_counter *counters;

    hs_site *call_site; /* of its latest system call */
    uint64_t call_visit;

    struct {
        hs_site *site; /* NULL unless it was preempted before an access that is being watched */
        hs_access access;
        uint64_t visit;
    } unobserved;

    struct {
        uint64_t address;
        uint8_t size; /* 0 unless it was preempted inside an update */
        uint8_t loaded[sizeof(uint64_t)];
    } split;

    uint64_t priority; /* these three are the strategy's */
    uint64_t held_since;
    uint64_t patience;
    uint32_t *clock; /* these two are races.c's */
    uint8_t handler_depth;
} hs_runner;

typedef struct hs_schedule {
    TAILQ_HEAD(, hs_runner) queue; /* runnable, but for the current one; longest first */
    size_t queue_length;
    uint64_t runner_count;
    uint64_t runners_at_start;
    size_t counter_set_count;
    HS_VECTOR(size_t) free_counter_sets;

    uint64_t slice_ticks_left;
    uint64_t slices;
    uint64_t early_ns_left;
    uint64_t idle_ns;
    uint64_t spare_ns;    /* left over from sharing time among cores */
    bool has_short_waits; /* some timer was due sooner than a stall can last */
    bool call_woke_someone;
    hs_move decided;
    hs_position decided_at;

    HS_VECTOR(hs_choice) choices;
    uint64_t scripted_count; /* of them */
    uint64_t drawn_answers;  /* of them too; they are not the strategy's */
    uint64_t hash;
    struct hs_strategy *strategy; /* NULL when only the script chooses */
} hs_schedule;

/* Whether the thread began after the trial's start. */
static inline bool hs_runner_is_new(const hs_runner *runner) {
    return runner->number >= hs_the_world->schedule->runners_at_start;
}

static inline hs_position hs_runner_in_call(const hs_runner *self, hs_place place) {
    return (hs_position){self->id, place, self->call_site->id, self->call_visit};
}
