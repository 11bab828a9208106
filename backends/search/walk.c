/* SPDX-License-Identifier: Apache-2.0 */
/* A walk tries every action that is on offer, and any of them may crash. It is then made again with less, so
 * that the explorer can still show the way to the crash. */
#include "backends/search/walk.h"

#include "backends/search/crew.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    STEPS_MAX = 2000
};

static int parse_path(const char *text, hs_choice **path, hs_error *err) {
    HS_AUTO_FREE char *copy = text && *text ? hs_strdup(text) : NULL;
    for (char *rest = copy, *item; (item = strsep(&rest, "."));) {
        hs_choice choice = {.class = HS_CHOICE_OPERATION};
        if (hs_text_to_u64(item, 16, &choice.id) < 0)
            return hs_error_say(err, -EINVAL, "step %zu of the path is '%.40s', not an action's id in hex",
                                arrlenu(*path) + 1, item);
        arrput(*path, choice);
    }
    if (arrlenu(*path) > STEPS_MAX)
        return hs_error_say(err, -E2BIG, "the path has %zu steps, and the limit is %d", arrlenu(*path),
                            STEPS_MAX);
    return 0;
}

static json_object *new_crash(const hs_trial_result *result) {
    json_object *crash = hs_new_object(), *steps = hs_get(result->detail, "steps");
    size_t count = hs_value_length(steps);
    hs_set_text(crash, "message", result->message);
    hs_set_u64(crash, "step", count);
    hs_set_text(crash, "label",
                count ? hs_get_text(json_object_array_get_idx(steps, count - 1), "label", "") : "");
    hs_set_text(crash, "stderr", hs_get_text(result->detail, "stderr", ""));
    return crash;
}

/* Returns false if there is no less to ask for. */
static bool ask_for_less(hs_trial_request *request, const hs_trial_result *crashed) {
    if (!(request->flags & HS_TRIAL_WARY)) {
        request->flags |= HS_TRIAL_WARY;
        return true;
    }
    size_t reached = HS_MIN(hs_value_length(hs_get(crashed->detail, "steps")), request->choice_count);
    request->choice_count = reached - (reached > 0);
    return reached > 0;
}

void hs_walk(hs_run *run) {
    HS_AUTO_ARRAY hs_choice *path = NULL;
    hs_error err;
    if (parse_path(run->job->path, &path, &err) < 0) {
        hs_run_abort(run, &err);
        return;
    }
    hs_trial_request request = {
        .start = run->job->stop_at,
        .steering = HS_STEER_WALK,
        .flags = HS_TRIAL_COLD | HS_TRIAL_EXPLAIN,
        .choices = path,
        .choice_count = arrlenu(path),
    };
    HS_AUTO_RESULT hs_trial_result result = {0};
    hs_set(run->outcome, "crash", NULL);
    for (int attempt = 0; attempt < 3; attempt++) {
        hs_run_cold(run, &request, &result);
        if (result.verdict != HS_VERDICT_VIOLATION)
            break;
        hs_set(run->outcome, "crash", new_crash(&result));
        if (!ask_for_less(&request, &result))
            break;
    }
    if (hs_set(run->outcome, "walk", json_object_get(hs_get_object(result.detail, "walk"))))
        return;
    (void)hs_error_say(&err, -EIO, "%s",
                       result.message[0] ? result.message : "the path is too large to show");
    hs_run_abort(run, &err);
}
