/* SPDX-License-Identifier: Apache-2.0 */
/* Parts get more steps round by round, so that a hard one cannot hide another that is plainly invalid.
 * Within a round the lowest invalid part wins. */
#include "backends/history/rounds.h"

#include <pthread.h>
#include <sched.h>

enum {
    FIRST_STEPS = 1 << 16,
    FIRST_STEPS_PER_CALL = 64,
    GROWTH = 8,
    CALLS_PER_THREAD_MIN = 4096, /* in the first round; fewer take less time than starting a thread */
    THREADS_MAX = 256,
};

typedef struct round {
    hs_checker *checker;
    hs_task **tasks;
    size_t count;
    uint64_t scale; /* of the first steps; 0 for no limit but the user's */
    atomic_size_t next;
} round;

static uint64_t user_steps_max(const hs_checker *checker) {
    return checker->options->steps_max ?: UINT64_MAX;
}

static uint64_t steps_for(const round *self, const hs_task *task) {
    uint64_t steps;
    if (!self->scale ||
        __builtin_mul_overflow(FIRST_STEPS + FIRST_STEPS_PER_CALL * (uint64_t)task->part.count, self->scale,
                               &steps))
        steps = UINT64_MAX;
    return HS_MIN(steps, user_steps_max(self->checker));
}

static void run_task(round *self, unsigned rank, hs_heap *heap) {
    hs_allowance *allowance = &self->checker->allowance;
    hs_task *task = self->tasks[rank];
    hs_meter meter = {allowance, steps_for(self, task), rank};
    task->decision = hs_decide(&task->part, &meter, heap, NULL);
    task->halt = meter.halt;
    task->steps = meter.steps;
    unsigned first = allowance->first_invalid;
    while (task->decision.verdict == HS_HISTORY_INVALID && rank < first &&
           !atomic_compare_exchange_weak(&allowance->first_invalid, &first, rank))
        ;
}

static void work(round *self, hs_heap *heap) {
    hs_allowance *allowance = &self->checker->allowance;
    for (size_t rank; (rank = self->next++) < self->count && rank < allowance->first_invalid;) {
        /* Short searches never look at the clock themselves. */
        self->tasks[rank]->halt = rank % 64 == 63 ? hs_allowance_poll(allowance) : allowance->halt;
        if (!self->tasks[rank]->halt)
            run_task(self, (unsigned)rank, heap);
    }
}

static void *work_on_thread(void *self) {
    hs_heap heap = {0};
    work(self, &heap);
    hs_heap_done(&heap);
    return NULL;
}

static size_t thread_count(const round *self) {
    size_t calls = 0;
    for (size_t i = 0; i < self->count; i++)
        calls += self->tasks[i]->part.count;
    size_t wanted = HS_MIN(self->count, self->scale == 1 ? calls / CALLS_PER_THREAD_MIN : self->count);
    size_t allowed = self->checker->options->threads;
    cpu_set_t cores;
    if (wanted > 1 && !allowed && sched_getaffinity(0, sizeof cores, &cores) == 0)
        allowed = CPU_COUNT(&cores);
    return HS_MIN(HS_MIN(wanted, allowed), THREADS_MAX);
}

static void run_round(round *self) {
    pthread_t threads[THREADS_MAX];
    size_t wanted = thread_count(self), started = 0;
    self->next = 0;
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, work_on_thread, self) == 0)
        started++;
    work(self, &self->checker->history->search_heap);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);

    /* A part that had to share the memory gets all of it. */
    for (unsigned rank = 0; started && rank < self->count && rank < self->checker->allowance.first_invalid;
         rank++)
        if (self->tasks[rank]->halt == HS_HALT_MEMORY)
            run_task(self, rank, &self->checker->history->search_heap);
}

/* Counts the round's steps, and keeps the tasks that more of them could help. */
static const hs_task *end_round(round *self) {
    hs_checker *checker = self->checker;
    size_t count = self->count;
    self->count = 0;
    for (size_t i = 0; i < count; i++) {
        hs_task *task = self->tasks[i];
        checker->result->steps += task->steps;
        if (task->decision.verdict == HS_HISTORY_INVALID)
            return task;
        if (task->halt == HS_HALT_STEPS && steps_for(self, task) < user_steps_max(checker))
            self->tasks[self->count++] = task;
    }
    return NULL;
}

const hs_task *hs_run_tasks(hs_checker *checker, hs_task *tasks, size_t count, bool is_quick_try) {
    round self = {checker, HS_HEAP_NEW(checker->heap, hs_task *, count), count};
    for (size_t i = 0; i < count; i++) {
        tasks[i].decision.verdict = HS_HISTORY_UNKNOWN;
        self.tasks[i] = &tasks[i];
    }
    const hs_task *invalid = NULL;
    for (uint64_t scale = 1; self.count > 0 && !invalid && (scale == 1 || !is_quick_try); scale *= GROWTH) {
        self.scale = self.count > 1 || is_quick_try ? scale : 0;
        run_round(&self);
        invalid = end_round(&self);
    }
    checker->allowance.first_invalid = HS_NONE;
    for (size_t i = 0; i < count && !invalid; i++)
        if (tasks[i].decision.verdict != HS_HISTORY_VALID)
            return &tasks[i];
    return invalid;
}
