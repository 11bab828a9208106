/* SPDX-License-Identifier: Apache-2.0 */
/* Writes a check's result. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "backends/history/checker.h"
#include "backends/history/sort.h"

void hs_conclude(hs_checker *checker, hs_history_verdict verdict, const char *reason) {
    checker->result->verdict = verdict;
    checker->result->reason = reason;
    checker->history->message[0] = '\0';
}

void hs_say(hs_checker *checker, const char *format, ...) {
    char *message = checker->history->message;
    size_t length = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + length, sizeof checker->history->message - length, format, arguments);
    va_end(arguments);
}

void hs_say_key(hs_checker *checker, hs_datum key) {
    if (key)
        hs_say(checker, " on key %s", HS_BRIEF(checker->history, key));
}

void hs_say_operation(hs_checker *checker, uint32_t number) {
    const hs_history *history = checker->history;
    const hs_history_op *operation = &history->operations.items[number];
    const hs_history_mark *mark =
        operation->outcome == HS_HISTORY_OK ? &operation->completed : &operation->invoked;
    hs_say(checker, "%s: %s", HS_PLACE(mark), HS_BRIEF(history, operation->function) + strlen(":"));
    /* Some clients fill in a read's invocation afterwards. */
    if (operation->argument && !hs_datum_is(history, operation->function, "read"))
        hs_say(checker, " %s", HS_BRIEF(history, operation->argument));
    hs_say_key(checker, operation->key);
    hs_say(checker, " by process %" PRId64, operation->process);
}

void hs_conclude_halted(hs_checker *checker, hs_halt halt) {
    static const char *const words[][2] = {
        [HS_HALT_STEPS] = {"steps", "the search ran out of steps"},
        [HS_HALT_MEMORY] = {"memory", "the search ran out of memory"},
        [HS_HALT_TIME] = {"time", "the check ran out of time"},
        [HS_HALT_CANCELLED] = {"cancelled", "the check was cancelled"},
    };
    hs_conclude(checker, HS_HISTORY_UNKNOWN, words[halt][0]);
    hs_say(checker, "%s", words[halt][1]);
}

void hs_conclude_refused(hs_checker *checker, const char *model, uint32_t operation, const char *objection) {
    hs_conclude(checker, HS_HISTORY_ERROR, "operation");
    hs_say_operation(checker, operation);
    hs_say(checker, " does not fit %s: %s", model, objection);
}

hs_history_explanation *hs_explanation_new(hs_checker *checker, const uint32_t *operations, size_t count,
                                           uint32_t culprit) {
    uint64_t *sorted = HS_HEAP_NEW(checker->heap, uint64_t, 2 * count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (uint64_t)operations[i] << 32;
    hs_sort_by_high_half(sorted, sorted + count, count);

    uint32_t *kept = HS_HEAP_NEW(checker->heap, uint32_t, count);
    hs_history_explanation *made = HS_HEAP_NEW(checker->heap, hs_history_explanation, 1);
    *made = (hs_history_explanation){.operations = kept, .culprit = culprit, .complete = true};
    for (size_t i = 0; i < count && sorted[i] >> 32 != HS_NONE; i++)
        if (i == 0 || sorted[i] != sorted[i - 1])
            kept[made->operation_count++] = sorted[i] >> 32;
    checker->result->explanation = made;
    return made;
}
