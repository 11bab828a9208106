/* SPDX-License-Identifier: Apache-2.0 */
/* The coordinator's side of the search: plans trials, and merges what they report. */
#pragma once

#include "backends/process/knowledge.h"
#include "backends/search/trial.h"

/* How the trials with one start are planned. */
typedef struct hs_course {
    uint64_t ticks; /* of one trial, from the start on */
    uint64_t share; /* of each round of trials */
    uint64_t planned;
    uint64_t lessons_owed;    /* to recipes that have not been followed in a lesson */
    uint64_t lesson_spending; /* so far, in ordinary trials */
    uint64_t last_lesson;     /* the value of planned then */
    uint64_t lesson_cost;     /* in ordinary trials */
} hs_course;

/* All zeroes is the state before the first trial. */
typedef struct hs_learning {
    uint64_t longest_ticks;  /* of any trial that ended */
    uint64_t boot_cost;      /* of a run from the very beginning, in trials from the latest start */
    bool is_ever_alone;      /* some trial started no thread or process */
    bool data_matters;       /* what is drawn before the start changes the course of a trial */
    uint64_t idle_data_seed; /* the data of the first trials, and the range of their idle times */
    uint64_t least_idle_ns, most_idle_ns;
    size_t start_count; /* 0 while the program is not known to start a thread or process */
    hs_course courses[HS_STARTS_MAX];
    hs_lore lores[HS_STARTS_MAX];
} hs_learning;

/* Sets the request's data seed, start and flags. */
void hs_learning_plan(hs_learning *learning, hs_trial_request *request);

/* The coverage is untrusted. */
void hs_learning_merge(hs_learning *learning, const hs_trial_request *request, const uint8_t *coverage,
                       size_t size);

/* The start of the trial with this index. */
uint64_t hs_learning_start(const hs_learning *learning, uint64_t index);
