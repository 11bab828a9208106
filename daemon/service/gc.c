/* SPDX-License-Identifier: Apache-2.0 */
/* store.gc: counts old runs, and removes them only if they are still the ones that the caller was shown. */
#include <inttypes.h>

#include "daemon/log/log.h"
#include "daemon/service/internal.h"
#include "protocol/base/alloc.h"
#include "protocol/base/clock.h"
#include "protocol/base/text.h"

static int check_states(const char *states, hs_error *err) {
    HS_AUTO_FREE char *copy = hs_strdup(states);
    for (char *rest = copy, *state; (state = strsep(&rest, ","));) {
        HS_AUTO_FREE char *word = hs_format(",%s,", state);
        if (!strstr("," HS_GC_STATES_DEFAULT ",failed,", word))
            return hs_error_say(err, -EINVAL,
                                "'%.64s' is not the state of a run that has ended; those are %s", state,
                                HS_GC_STATES_DEFAULT ",failed");
    }
    return 0;
}

static int ask(hs_request *request, hs_store_op op, hs_store_done *done, hs_error *err) {
    HS_AUTO_VALUE json_object *args = hs_new_object();
    hs_set_u64(args, "before", hs_get_u64(request->params, "cutoff", 0));
    hs_set_text(args, "states", hs_get_text(request->params, "states", ""));
    hs_unsaved_retry(request->service);
    return hs_request_ask(request, op, args, done, err);
}

static void on_removed(void *context, json_object *result, const hs_error *failure) {
    hs_request *request = context;
    if (!hs_request_returned(request, failure))
        return;
    if (hs_get_bool(result, "more")) {
        hs_error err;
        if (ask(request, HS_STORE_REMOVE_RUNS, on_removed, &err) < 0)
            hs_request_fail(request, &err);
        return;
    }
    uint64_t runs = hs_get_u64(request->kept, "runs", 0);
    hs_log(LOG_INFO, NULL, "gc removed %" PRIu64 " run%s", runs, hs_plural(runs));
    hs_set_u64(request->kept, "store_bytes", hs_get_u64(result, "store_bytes", 0));
    hs_request_answer(request, HS_TAKE(request->kept));
}

static int apply(hs_request *request, json_object *found, hs_error *err) {
    uint64_t runs = hs_get_u64(found, "runs", 0), expected = hs_get_u64(request->params, "expect_runs", 0);
    if (runs != expected ||
        !hs_text_is(hs_get_text(found, "digest", NULL), hs_get_text(request->params, "expect_digest", NULL)))
        return hs_error_say(err, -EINVAL,
                            "nothing was removed, since the runs that match (%" PRIu64
                            ") are not those that were "
                            "reported (%" PRIu64 "); ask for a new report",
                            runs, expected);
    request->kept = json_object_get(found);
    return ask(request, HS_STORE_REMOVE_RUNS, on_removed, err);
}

static void on_surveyed(void *context, json_object *found, const hs_error *failure) {
    hs_request *request = context;
    if (!hs_request_returned(request, failure))
        return;
    bool applies = hs_get_bool(request->params, "apply");
    hs_set_bool(found, "applied", applies);
    hs_set_u64(found, "cutoff", hs_get_u64(request->params, "cutoff", 0));
    hs_set_text(found, "states", hs_get_text(request->params, "states", ""));
    hs_error err;
    if (!applies)
        hs_request_answer(request, json_object_get(found));
    else if (apply(request, found, &err) < 0)
        hs_request_fail(request, &err);
}

int hs_gc_start(hs_request *request, hs_error *err) {
    json_object *params = request->params;
    if (!hs_get(params, "states"))
        hs_set_text(params, "states", HS_GC_STATES_DEFAULT);
    if (check_states(hs_get_text(params, "states", ""), err) < 0)
        return err->code;
    /* A run that ended between the count and the removal would go too. */
    if (hs_get_u64(params, "cutoff", 0) > hs_clock_epoch_ms())
        return hs_error_say(err, -EINVAL, "the cutoff lies in the daemon's future");
    if (hs_get_bool(params, "apply") && !(hs_get(params, "expect_runs") && hs_get(params, "expect_digest")))
        return hs_error_say(err, -EINVAL, "'apply' needs the 'expect_runs' and 'expect_digest' of a report");
    hs_service *service = request->service;
    uint64_t cutoff = hs_get_bool(params, "apply") ? hs_get_u64(params, "cutoff", 0) : 0;
    int r = ask(request, HS_STORE_SURVEY_RUNS, on_surveyed, err);
    service->gc_cutoff = HS_MAX(service->gc_cutoff, cutoff);
    return r;
}
