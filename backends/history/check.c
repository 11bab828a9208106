/* SPDX-License-Identifier: Apache-2.0 */
/* Reads the options, and hands the history to the checker of its model. */
#include "backends/history/checker.h"

#include <inttypes.h>

enum {
    STATE_BYTES_MAX = 1 << 20
};

#define SEARCHED_MODELS(X)                                                                                   \
    X("register", hs_register_rules)                                                                         \
    X("cas-register", hs_cas_register_rules)                                                                 \
    X("multi-register", hs_multi_register_rules)                                                             \
    X("kv", hs_kv_rules) X("set", hs_set_rules) X("queue", hs_queue_rules) X("mutex", hs_mutex_rules)
#define NAME(name, rules) name,
#define RULES(name, rules) &(rules),

static const char *const names[] = {SEARCHED_MODELS(NAME) "set-full", "counter", NULL};
static const hs_rules *const searched[] = {SEARCHED_MODELS(RULES)};

const char *const *hs_history_model_names(void) {
    return names;
}

#define REFUSE(checker, ...) (hs_conclude(checker, HS_HISTORY_ERROR, "options"), hs_say(checker, __VA_ARGS__))

static void check_own(hs_checker *checker) {
    const hs_history_model *model = checker->options->own_model;
    if (model->version != HS_HISTORY_VERSION)
        REFUSE(checker,
               "the model's version is %" PRIu32 ", and this library reads version %d; set it to "
               "HS_HISTORY_VERSION and rebuild",
               model->version, HS_HISTORY_VERSION);
    else if (model->state_size == 0 || model->state_size > STATE_BYTES_MAX)
        REFUSE(checker, "the model's state_size is %zu; it must be from 1 to %d", model->state_size,
               STATE_BYTES_MAX);
    else if (!model->step)
        REFUSE(checker, "the model's step is NULL");
    else if (checker->options->initial)
        REFUSE(checker, "a model of your own takes no initial value; its init sets the first state");
    else
        hs_check_order(checker, &hs_own_rules);
}

static void refuse_name(hs_checker *checker) {
    const char *name = checker->options->model;
    hs_datum text = hs_datum_string(checker->history, name, strlen(name));
    REFUSE(checker, "there is no model %s; there are ", HS_BRIEF(checker->history, text));
    for (size_t i = 0; names[i]; i++)
        hs_say(checker, "%s%s", i == 0 ? "" : names[i + 1] ? ", " : " and ", names[i]);
}

static void check_built_in(hs_checker *checker) {
    const hs_history_options *options = checker->options;
    size_t at = 0;
    while (names[at] && strcmp(names[at], options->model) != 0)
        at++;
    const hs_rules *rules = at < HS_COUNT(searched) ? searched[at] : NULL;
    bool is_counter = !rules && strcmp(options->model, "counter") == 0;
    if (!names[at])
        refuse_name(checker);
    else if (options->initial && !(rules ? rules->takes_initial : is_counter))
        REFUSE(checker, "%s takes no initial value", names[at]);
    else if (rules)
        hs_check_order(checker, rules);
    else if (options->consistency == HS_CONSISTENCY_SEQUENTIAL)
        REFUSE(checker, "%s judges by real time, so it cannot check sequential consistency", names[at]);
    else if (!is_counter)
        hs_check_set_full(checker);
    else if (options->initial && hs_datum_kind_of(checker->history, options->initial) != HS_DATUM_INTEGER)
        REFUSE(checker, "a counter's initial value must be an integer");
    else
        hs_check_counter(checker);
}

static void number_keys(hs_checker *checker) {
    const hs_history *history = checker->history;
    hs_index keys = {checker->heap};
    checker->keys = HS_HEAP_NEW(checker->heap, uint32_t, history->operations.count);
    for (size_t i = 0; i < history->operations.count; i++) {
        const hs_history_op *operation = &history->operations.items[i];
        checker->keys[i] = i > 0 && operation->key == operation[-1].key ? checker->keys[i - 1]
                                                                        : hs_index_add(&keys, operation->key);
    }
    checker->result->key_count = keys.count;
}

static bool are_options_sound(hs_checker *checker) {
    const hs_history_options *options = checker->options;
    if (!options || options->version != HS_HISTORY_VERSION)
        REFUSE(checker, "the options' version must be HS_HISTORY_VERSION, which is %d in this library",
               HS_HISTORY_VERSION);
    else if (!options->model == !options->own_model)
        REFUSE(checker, "the options must set one of model and own_model");
    else if ((unsigned)options->consistency > HS_CONSISTENCY_SEQUENTIAL)
        REFUSE(checker, "the options' consistency is not an hs_consistency");
    else if (!hs_datum_exists(checker->history, options->initial))
        REFUSE(checker, "the initial value is not a datum of this history");
    else
        return true;
    return false;
}

const hs_history_result *hs_history_check(hs_history *history, const hs_history_options *options) {
    hs_heap_clear(&history->check_heap);
    history->result = (hs_history_result){HS_HISTORY_UNKNOWN, "", history->message};
    hs_checker checker = {history, options, &history->result, &history->check_heap};
    if (history->error[0]) {
        hs_conclude(&checker, HS_HISTORY_ERROR, "event");
        hs_say(&checker, "%s", history->error);
    } else if (are_options_sound(&checker)) {
        hs_allowance_init(&checker.allowance, options);
        number_keys(&checker);
        (options->own_model ? check_own : check_built_in)(&checker);
    }
    return &history->result;
}
