/* SPDX-License-Identifier: Apache-2.0 */
/* The checkers and their explanations, against a checker that tries every order. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "protocol/base/macro.h"
#include "tests/unit/history/oracle.h"
#include "tests/unit/unit.h"

enum {
#ifdef __SANITIZE_ADDRESS__
    HISTORIES = 10000, /* enough to reach every line, at a fifth of the speed */
#else
    HISTORIES = 100000,
#endif
    OPERATIONS_MAX = 8,
    EXPLAIN_ONE_IN = 4,
};

typedef struct example {
    hs_history *history;
    subject_kind subject;
    bool sequential;
    uint64_t seed;
} example;

static void print_history(const hs_history *history) {
    static const char *const outcomes[] = {"open", "ok", "fail", "info"};
    for (size_t i = 0; i < hs_history_count(history); i++) {
        const hs_history_op *one = hs_history_operation(history, i);
        char text[3][100];
        print_error("%zu: %" PRIu32 "..%" PRId32 " process %" PRId64 " key %s %s %s -> %s %s\n", i,
                    one->invoked.position, (int32_t)one->completed.position, one->process,
                    hs_datum_format(history, one->key, text[0], 100),
                    hs_datum_text(history, one->function, NULL),
                    hs_datum_format(history, one->argument, text[1], 100), outcomes[one->outcome],
                    hs_datum_format(history, one->result, text[2], 100));
    }
}

static void expect(const example *self, bool holds, const hs_history_result *result, const char *what) {
    if (holds)
        return;
    print_history(self->history);
    fail_msg("%s, %s, seed %" PRIu64 ": %s; the checker said: %s", subject_names[self->subject],
             self->sequential ? "sequential" : "linearizable", self->seed, what, result->message);
}

static bool accepts(const example *self, const hs_history_op *operations, size_t count) {
    return oracle_accepts(self->history, self->subject, self->sequential, operations, count);
}

/* What had happened on the culprit's key when it returned, had it returned something else. */
static bool could_have_returned(const example *self, const hs_history_op *culprit, hs_datum result) {
    hs_history_op operations[OPERATIONS_MAX];
    size_t count = 0;
    for (size_t i = 0; i < hs_history_count(self->history); i++) {
        const hs_history_op *one = hs_history_operation(self->history, i);
        if (one->key != culprit->key ||
            (one->argument != culprit->argument && self->subject == SET && culprit->argument))
            continue;
        operations[count] = *one;
        if (one == culprit)
            operations[count].result = result;
        else if (one->outcome == HS_HISTORY_OK && one->completed.position > culprit->completed.position)
            operations[count].outcome = HS_HISTORY_INFO;
        count++;
    }
    return accepts(self, operations, count);
}

/* A read of a value that the history writes in time keeps a write of it. */
static bool keeps_writes(const example *self, const hs_history_op *kept, size_t count) {
    for (const hs_history_op *read = kept; read < kept + count; read++) {
        bool written = false, write_kept = false;
        for (size_t i = 0; i < hs_history_count(self->history) && !read->argument && read->result; i++) {
            const hs_history_op *write = hs_history_operation(self->history, i);
            written |= write->argument == read->result && write->key == read->key &&
                       write->outcome != HS_HISTORY_FAIL && write->invoked.position < read->invoked.position;
        }
        for (const hs_history_op *write = kept; write < kept + count; write++)
            write_kept |= write->argument == read->result;
        if (written && !write_kept && read->outcome == HS_HISTORY_OK)
            return false;
    }
    return true;
}

static void check_explanation(const example *self, const hs_history_result *result) {
    const hs_history_explanation *why = result->explanation;
    if (!why || !why->complete)
        return expect(self, false, result, "no complete explanation");
    hs_history_op kept[OPERATIONS_MAX];
    bool has_culprit = false;
    for (size_t i = 0; i < why->operation_count; i++) {
        kept[i] = *hs_history_operation(self->history, why->operations[i]);
        has_culprit |= why->operations[i] == why->culprit;
    }
    expect(self, has_culprit, result, "the culprit is not kept");
    expect(self, !accepts(self, kept, why->operation_count), result, "the shrunk history is valid");
    expect(self, oracle_accepts_order(self->history, self->subject, why->order, why->order_count), result,
           "the order is not legal");
    if (self->subject == REGISTER || self->subject == QUEUE)
        expect(self, keeps_writes(self, kept, why->operation_count), result,
               "a write that was seen is dropped");
    const hs_history_op *culprit = hs_history_operation(self->history, why->culprit);
    for (size_t i = 0; i < why->could_return_count && !self->sequential; i++)
        expect(self, could_have_returned(self, culprit, why->could_return[i]), result,
               "it could not have returned that");
}

static bool check_one(example *self) {
    hs_rng rng = {self->seed};
    workload load = {self->subject, 2 + hs_rng_below(&rng, OPERATIONS_MAX - 1)};
    load.process_count = 1 + hs_rng_below(&rng, 4);
    load.key_count = hs_rng_below(&rng, 4) ? 1 : KEYS_MAX;
    load.value_count = hs_rng_below(&rng, 2) ? 0 : 2 + hs_rng_below(&rng, 4);
    load.fail_chance = 30;
    load.info_chance = 150 * hs_rng_below(&rng, 3);
    load.stale_chance = 400;
    hs_history_clear(self->history);
    record_workload(self->history, &load, &rng);

    bool valid = accepts(self, hs_history_operation(self->history, 0), hs_history_count(self->history));
    hs_history_options options =
        options_for(self->subject, self->sequential ? HS_CONSISTENCY_SEQUENTIAL : HS_CONSISTENCY_DEFAULT);
    options.explain = self->seed % EXPLAIN_ONE_IN == 0;
    const hs_history_result *result = hs_history_check(self->history, &options);
    expect(self, result->verdict == (valid ? HS_HISTORY_VALID : HS_HISTORY_INVALID), result,
           "the verdicts differ");
    if (!valid && options.explain)
        check_explanation(self, result);
    return valid;
}

static void agrees_with_brute_force(void **state) {
    example *self = *state;
    size_t valid = 0;
    self->history = hs_history_new();
    for (self->seed = 0; self->seed < HISTORIES; self->seed++)
        valid += check_one(self);
    hs_history_free(self->history);
    /* Agreement means little unless both verdicts are common. */
    assert_in_range(valid, HISTORIES / 20, HISTORIES - HISTORIES / 20);
}

int main(void) {
    static example examples[2 * SUBJECT_COUNT];
    static char names[HS_COUNT(examples)][64];
    struct CMUnitTest tests[HS_COUNT(examples)];
    for (size_t i = 0; i < HS_COUNT(examples); i++) {
        examples[i] = (example){.subject = i / 2, .sequential = i % 2};
        snprintf(names[i], sizeof names[i], "%s, %s", subject_names[i / 2],
                 i % 2 ? "sequential" : "linearizable");
        tests[i] = (struct CMUnitTest){names[i], agrees_with_brute_force, .initial_state = &examples[i]};
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
