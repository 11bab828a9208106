/* SPDX-License-Identifier: Apache-2.0 */
/* The model's callbacks as a worker makes them, with every option that a model may use. */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "backends/sim/check/checker.h"
#include "protocol/base/rng.h"

#define HS_INLINE static inline __attribute__((always_inline))

enum {
    HS_SMALL_WORDS_MAX = 4
};

typedef enum hs_step {
    HS_STEP_TAKEN,
    HS_STEP_REFUSED,
    HS_STEP_OUTSIDE, /* of the boundary; but the state that it left is no dead end */
} hs_step;

HS_INLINE void hs_worker_note(hs_worker *worker, hs_link link) {
    atomic_store_explicit(&worker->at, link, memory_order_relaxed);
}

/* Of one word it is a bijection, so such states never collide. */
HS_INLINE uint64_t hs_hash_words(const void *state, size_t words) {
    uint64_t hash = 0;
    for (size_t i = 0; i < words; i++) {
        uint64_t word;
        memcpy(&word, (const char *)state + i * sizeof word, sizeof word);
        hash = hs_mix(hash ^ word) + i;
    }
    return hash;
}

HS_INLINE uint64_t hs_state_hash(const hs_checker *checker, const void *state) {
    if (checker->model.hash)
        return hs_mix(checker->model.hash(state));
    if (checker->stride <= HS_SMALL_WORDS_MAX * sizeof(uint64_t))
        return hs_hash_words(state, checker->stride / sizeof(uint64_t));
    return XXH3_64bits(state, checker->model.state_size);
}

HS_INLINE void hs_state_copy(const hs_checker *checker, void *to, const void *from) {
    if (!checker->model.clone) {
        memcpy(to, from, checker->stride);
        return;
    }
    memset(to, 0, checker->stride);
    checker->model.clone(to, from);
}

HS_INLINE void hs_state_release(const hs_checker *checker, void *state) {
    if (checker->model.free)
        checker->model.free(state);
}

/* Under symmetry, only the fingerprint is the representative's. The search goes on from the state itself, so
 * its paths are real ones. */
HS_INLINE uint64_t hs_worker_print(hs_worker *worker, const void *state) {
    const hs_checker *checker = worker->checker;
    if (!checker->options.symmetry)
        return hs_state_hash(checker, state);
    hs_state_copy(checker, worker->spare, state);
    checker->model.canonicalize(worker->spare);
    uint64_t print = hs_state_hash(checker, worker->spare);
    hs_state_release(checker, worker->spare);
    return print;
}

HS_INLINE void hs_state_init(const hs_checker *checker, void *state, size_t index) {
    memset(state, 0, checker->stride);
    if (checker->model.init)
        checker->model.init(state, index);
}

/* Fills in the worker's enabled, and returns their count. */
HS_INLINE size_t hs_worker_list(hs_worker *worker, const void *state) {
    worker->enabled.count = 0;
    worker->checker->model.actions(state, &worker->enabled);
    if (__builtin_expect(worker->enabled.count > HS_ACTIONS_MAX, 0)) {
        worker->checker->machine->enabled.count = worker->enabled.count;
        hs_machine_fail_too_many(worker->checker->machine);
    }
    return worker->enabled.count;
}

/* The caller releases `to`, if the step was taken. */
HS_INLINE hs_step hs_state_step(const hs_checker *checker, void *to, const void *from, hs_action action) {
    const hs_model *model = &checker->model;
    hs_step step = HS_STEP_TAKEN;
    hs_state_copy(checker, to, from);
    if (model->apply)
        model->apply(to, action);
    else if (!model->try_apply(to, action))
        step = HS_STEP_REFUSED;
    if (step == HS_STEP_TAKEN && model->within_boundary && !model->within_boundary(to))
        step = HS_STEP_OUTSIDE;
    if (step != HS_STEP_TAKEN)
        hs_state_release(checker, to);
    return step;
}

/* The `always` and `sometimes` properties that this state is the first witness of. */
HS_INLINE uint64_t hs_state_judge(const hs_checker *checker, const void *state) {
    uint64_t open = atomic_load_explicit(&checker->unwitnessed, memory_order_relaxed) & ~checker->eventually;
    uint64_t held = 0;
    for (uint64_t left = open; left; left &= left - 1)
        held |= (uint64_t)checker->model.properties[__builtin_ctzll(left)].holds(state)
                << __builtin_ctzll(left);
    return (held ^ checker->always) & open;
}

/* For a state that no action leads out of. */
static inline bool hs_state_is_deadlock(const hs_checker *checker, const void *state) {
    return checker->options.deadlock && !(checker->model.is_final && checker->model.is_final(state));
}
