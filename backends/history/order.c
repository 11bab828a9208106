/* SPDX-License-Identifier: Apache-2.0 */
/* Linearizability and sequential consistency: turns operations into calls, and calls into parts. */
#include "backends/history/explain.h"
#include "backends/history/rounds.h"
#include "backends/history/sort.h"

/* All calls, in the order of their returns. */
static bool decode_all(hs_checker *checker, hs_part *whole) {
    const hs_history *history = checker->history;
    hs_call *decoded = HS_HEAP_NEW(checker->heap, hs_call, history->operations.count);
    uint64_t *order = HS_HEAP_NEW(checker->heap, uint64_t, 2 * history->operations.count);
    for (uint32_t i = 0; i < history->operations.count; i++) {
        const hs_history_op *operation = &history->operations.items[i];
        if (operation->outcome == HS_HISTORY_FAIL)
            continue;
        bool is_ok = operation->outcome == HS_HISTORY_OK;
        decoded[i] = (hs_call){i, operation->invoked.position,
                               is_ok ? operation->completed.position : HS_NONE, checker->keys[i]};
        const char *objection = whole->rules->decode(whole, operation, &decoded[i]);
        if (objection) {
            hs_conclude_refused(checker, whole->rules->name, i, objection);
            return false;
        }
        if (is_ok || !decoded[i].read_only)
            order[whole->count++] = (uint64_t)decoded[i].returned << 32 | i;
        whole->required += is_ok;
        checker->result->judged_count += is_ok && (decoded[i].has_result || decoded[i].is_conditional);
    }
    hs_sort_by_high_half(order, order + whole->count, whole->count);
    hs_call *calls = HS_HEAP_NEW(checker->heap, hs_call, whole->count);
    for (uint32_t i = 0; i < whole->count; i++)
        calls[i] = decoded[(uint32_t)order[i]];
    whole->calls = calls;
    return true;
}

/* Numbers the objects: each key, or each element of it where the model allows. */
static uint32_t number_objects(hs_checker *checker, const hs_part *whole, uint32_t *objects) {
    if (!whole->rules->is_separable) {
        for (uint32_t i = 0; i < whole->count; i++)
            objects[i] = whole->calls[i].key;
        return whole->key_count;
    }
    bool *is_whole = HS_HEAP_NEW(checker->heap, bool, whole->key_count);
    for (uint32_t i = 0; i < whole->count; i++)
        is_whole[whole->calls[i].key] |= !whole->rules->is_separable(&whole->calls[i]);
    hs_index numbers = {checker->heap};
    for (uint32_t i = 0; i < whole->count; i++) {
        const hs_call *call = &whole->calls[i];
        objects[i] =
            hs_index_add(&numbers, (uint64_t)call->key << 32 | (is_whole[call->key] ? 0 : call->given));
    }
    return numbers.count;
}

static hs_task *partition(hs_checker *checker, const hs_part *whole, size_t *ret_count) {
    uint32_t *objects = HS_HEAP_NEW(checker->heap, uint32_t, whole->count);
    uint32_t count = number_objects(checker, whole, objects);
    uint32_t *ends = HS_HEAP_NEW(checker->heap, uint32_t, count);
    hs_call *calls = HS_HEAP_NEW(checker->heap, hs_call, whole->count);
    hs_task *tasks = HS_HEAP_NEW(checker->heap, hs_task, count);
    for (uint32_t i = 0; i < whole->count; i++)
        ends[objects[i]]++;
    for (uint32_t object = 0, start = 0; object < count; start += tasks[object++].part.count) {
        tasks[object].part =
            (hs_part){whole->history, whole->options, whole->rules, calls + start, ends[object], 0, 1};
        ends[object] = start;
    }
    for (uint32_t i = 0; i < whole->count; i++) {
        hs_call *call = &calls[ends[objects[i]]++];
        *call = whole->calls[i];
        call->key = 0;
        tasks[objects[i]].part.required += i < whole->required;
    }
    *ret_count = count;
    return tasks;
}

static void conclude_invalid(hs_checker *checker, const hs_task *task) {
    const hs_part *part = &task->part;
    hs_conclude(checker, HS_HISTORY_INVALID, part->sequential ? "not-sequential" : "not-linearizable");
    if (!part->sequential)
        checker->result->key = checker->history->operations.items[part->calls[0].operation].key;
    if (checker->options->explain)
        return hs_explain(checker, task);
    hs_say(checker, "the operations");
    hs_say_key(checker, checker->result->key);
    hs_say(checker, " are not %s", part->sequential ? "sequentially consistent" : "linearizable");
}

void hs_check_order(hs_checker *checker, const hs_rules *rules) {
    bool sequential = checker->options->consistency == HS_CONSISTENCY_SEQUENTIAL;
    hs_task whole = {{checker->history, checker->options, rules,
                      .key_count = (uint32_t)checker->result->key_count, .sequential = sequential}};
    if (!decode_all(checker, &whole.part))
        return;

    /* What is linearizable is sequentially consistent, and that is far quicker to see. The converse does
     * not hold, even for one key, so anything else is decided on the whole. */
    size_t count;
    hs_task *tasks = partition(checker, &whole.part, &count);
    const hs_task *failed = hs_run_tasks(checker, tasks, count, sequential);
    if (failed && sequential)
        failed = hs_run_tasks(checker, &whole, 1, false);

    if (!failed) {
        hs_conclude(checker, HS_HISTORY_VALID, "");
        checker->result->message =
            sequential ? "the history is sequentially consistent" : "the history is linearizable";
    } else if (failed->decision.verdict == HS_HISTORY_INVALID) {
        conclude_invalid(checker, failed);
    } else {
        hs_conclude_halted(checker, checker->allowance.halt ?: failed->halt);
        if (!sequential && failed->part.count > 0)
            hs_say_key(checker, checker->history->operations.items[failed->part.calls[0].operation].key);
    }
}
