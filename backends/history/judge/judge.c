/* SPDX-License-Identifier: Apache-2.0 */
/* Loads a model, reads a history and checks it. */
#include "backends/history/judge/judge.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include "backends/history/judge/report.h"
#include "backends/history/read/read.h"
#include "protocol/base/alloc.h"
#include "protocol/base/clock.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"
#include "protocol/job/history.h"

HS_DEFINE_CLEANUP(hs_history *, hs_history_free)

static int load(const char *path, const hs_history_model **ret, hs_error *err) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *reason = dlerror();
        return hs_error_say(err, -ENOEXEC, "cannot be loaded: %s", reason);
    }
    *ret = dlsym(library, "hairspring_history_model");
    if (!*ret)
        return hs_error_say(err, -ENOEXEC,
                            "the symbol hairspring_history_model is missing; include <hairspring/history.h> "
                            "and define `const hs_history_model hairspring_history_model`");
    return 0;
}

static int load_compiled(json_object *object, const hs_history_model **ret, hs_error *err) {
    HS_AUTO_CLOSE int fd = memfd_create("model", MFD_CLOEXEC);
    int r = fd < 0 ? -errno
                   : hs_write_full(fd, json_object_get_string(object),
                                   (size_t)json_object_get_string_len(object));
    if (r < 0)
        return hs_error_set(err, r, "copy the compiled model");
    HS_AUTO_FREE char *path = hs_format("/proc/self/fd/%d", fd);
    return load(path, ret, err);
}

static hs_consistency consistency_of(json_object *rules) {
    const char *word = hs_get_text(rules, "consistency", NULL);
    return !word                            ? HS_CONSISTENCY_DEFAULT
           : hs_text_is(word, "sequential") ? HS_CONSISTENCY_SEQUENTIAL
                                            : HS_CONSISTENCY_LINEARIZABLE;
}

/* The initial value is a datum, and so belongs to one history. */
static int make_options(const hs_judge *judge, hs_history *history, hs_history_options *ret, hs_error *err) {
    *ret = (hs_history_options){
        .version = HS_HISTORY_VERSION,
        .model = judge->own_model ? NULL : hs_get_text(judge->rules, "model", ""),
        .own_model = judge->own_model,
        .consistency = consistency_of(judge->rules),
        .explain = judge->explain,
        .time_ms_max = judge->time_ms_max,
        .steps_max = judge->steps_max,
        .memory_bytes_max = judge->memory_bytes_max,
        .threads = judge->threads,
    };
    if (hs_read_datum(history, hs_get_text(judge->rules, "initial", "nil"), &ret->initial, err) < 0)
        return hs_error_prefix(err, "the initial value");
    return 0;
}

/* On an empty history, so that bad rules are told once and not for each history or trial. */
static int try_rules(const hs_judge *judge, hs_error *err) {
    HS_CLEANUP(hs_history_freep) hs_history *history = hs_history_new();
    hs_history_options options;
    if (make_options(judge, history, &options, err) < 0)
        return hs_error_code(err->code);
    const hs_history_result *result = hs_history_check(history, &options);
    return result->verdict == HS_HISTORY_ERROR ? hs_error_say(err, -EINVAL, "%s", result->message) : 0;
}

int hs_judge_init(hs_judge *judge, json_object *rules, hs_error *err) {
    *judge = (hs_judge){.rules = rules};
    const char *path = hs_get_text(rules, "model_path", NULL);
    json_object *object = hs_get(rules, "model_bytes");
    if ((path && load(path, &judge->own_model, err) < 0) ||
        (object && load_compiled(object, &judge->own_model, err) < 0))
        return hs_error_prefix(err, "model %s", hs_get_text(rules, "model", ""));
    return try_rules(judge, err);
}

static hs_pairing pairing_of(const hs_judge *judge) {
    if (hs_get_bool(judge->rules, "independent"))
        return HS_PAIRING_ALWAYS;
    return judge->own_model ? HS_PAIRING_NEVER : HS_PAIRING_IF_PLAIN;
}

static size_t count_outcomes(const hs_history *history, hs_history_type outcome) {
    size_t count = 0;
    for (size_t i = 0; i < hs_history_count(history); i++)
        count += hs_history_operation(history, i)->outcome == outcome;
    return count;
}

/* Writes of nil and reads of nil always agree, and are what a misspelled field gives. */
static bool has_lost_its_values(const hs_history *history) {
    bool writes = false;
    for (size_t i = 0; i < hs_history_count(history); i++) {
        const hs_history_op *operation = hs_history_operation(history, i);
        if (operation->argument || (operation->outcome == HS_HISTORY_OK && operation->result))
            return false;
        writes |= hs_datum_is(history, operation->function, "write") ||
                  hs_datum_is(history, operation->function, "put");
    }
    return writes;
}

/* Knossos's own tests have such histories, and call them valid. */
static bool is_idle_register(const hs_judge *judge, const hs_history *history) {
    return !judge->needs_success && hs_text_is(hs_get_text(judge->rules, "model", ""), "cas-register") &&
           count_outcomes(history, HS_HISTORY_FAIL) == hs_history_count(history);
}

/* NULL, or why no system at all could have failed the check that the history passed. */
static const char *why_vacuous(const hs_judge *judge, const hs_history *history,
                               const hs_history_result *result) {
    if (result->judged_count == 0)
        return count_outcomes(history, HS_HISTORY_OK) ? "nothing was read, so any system would pass"
                                                      : "no operation succeeded";
    return !judge->own_model && has_lost_its_values(history) ? "no operation has a 'value'" : NULL;
}

json_object *hs_judge_text(const hs_judge *judge, const char *text, size_t size) {
    uint64_t start_ms = hs_clock_monotonic_ms();
    HS_CLEANUP(hs_history_freep) hs_history *history = hs_history_new();
    hs_history_options options;
    hs_error err;
    int r = make_options(judge, history, &options, &err)
                ?: hs_read_history(history, text, size, pairing_of(judge), &err);
    if (r < 0)
        return hs_history_new_report(judge->rules, "error", "input", err.message);
    if (r == 0)
        return hs_history_new_report(judge->rules, "unknown", "nothing-to-judge", "it has no operation");

    hs_history_result result = *hs_history_check(history, &options);
    const char *doubt = result.verdict == HS_HISTORY_VALID ? why_vacuous(judge, history, &result) : NULL;
    if (doubt && is_idle_register(judge, history)) {
        result.message = "no operation took effect, which says nothing about the system";
    } else if (doubt) {
        result.verdict = HS_HISTORY_UNKNOWN;
        result.reason = "nothing-to-judge";
        result.message = doubt;
    }
    json_object *report = hs_judge_report(judge->rules, history, &result);
    hs_set_u64(report, "elapsed_ms", hs_clock_monotonic_ms() - start_ms);
    return report;
}
