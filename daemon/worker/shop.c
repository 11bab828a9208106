/* SPDX-License-Identifier: Apache-2.0 */
/* Makes a job from the worker's own target, checks that it is the server's, and has its runner do the shares.
 */
#include "daemon/worker/shop.h"

#include "protocol/base/clock.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    BAYS_MAX = 4,
    IDLE_MS_MAX = 10000,
    DIFFERENCES_TOLD_MAX = 3,
};

/* What is kept for one posting. */
typedef struct bay {
    hs_shop *shop;
    char *posting; /* NULL once dismissed: it is freed when its sandbox has ended */
    hs_sandbox *sandbox;
    bool is_ready; /* the sandbox has shown the server's inputs */
    char *knowledge_id;
    json_object *knowledge;
    bool is_taught; /* the sandbox has that */
    uint64_t used_ms;
} bay;

struct hs_shop {
    hs_supervisor *supervisor;
    const hs_settings *settings;
    uint64_t width;
    hs_shop_done *done;
    void *context;
    bay **bays; /* an array, the latest used last */
    bay *busy;
    json_object *job; /* of that one */
};

hs_shop *hs_shop_new(hs_supervisor *supervisor, const hs_settings *settings, uint64_t width,
                     hs_shop_done *done, void *context) {
    hs_shop *shop = HS_NEW(hs_shop);
    *shop = (hs_shop){supervisor, settings, width, done, context};
    return shop;
}

static void bay_free(bay *place) {
    HS_REMOVE(place->shop->bays, place);
    free(place->posting);
    free(place->knowledge_id);
    json_object_put(place->knowledge);
    free(place);
}

void hs_shop_free(hs_shop *shop) {
    if (!shop)
        return;
    while (arrlenu(shop->bays) > 0)
        bay_free(shop->bays[0]);
    arrfree(shop->bays);
    json_object_put(shop->job);
    free(shop);
}

static void dismiss(bay *place) {
    free(HS_TAKE(place->posting));
    if (place->sandbox)
        hs_sandbox_cancel(place->sandbox);
    else
        bay_free(place);
}

void hs_shop_abandon(hs_shop *shop) {
    json_object_put(HS_TAKE(shop->job));
    if (shop->busy)
        dismiss(HS_TAKE(shop->busy));
}

/* A target that cannot even start here is this worker's fault, and not the job's. */
static void give_up(hs_shop *shop, const char *error) {
    HS_AUTO_VALUE json_object *report = hs_new_object();
    hs_set_text(report, "error", error);
    hs_set_bool(report, "unfit", !shop->busy->is_ready);
    hs_shop_abandon(shop);
    shop->done(shop->context, report);
}

static void hand_over(bay *place) {
    HS_AUTO_VALUE json_object *message = hs_new_object();
    hs_set_text(message, "orders", hs_get_text(place->shop->job, "orders", ""));
    if (!place->is_taught)
        hs_set(message, "knowledge", json_object_get(place->knowledge));
    place->is_taught = true;
    hs_sandbox_renew_deadline(place->sandbox);
    hs_sandbox_send(place->sandbox, "job", message);
}

static char *word_difference(const char *name, const char *ours, const char *theirs) {
    if (hs_text_is(name, "trial.trace_hash"))
        return hs_strdup("the same trial goes differently here, so a library, the CPU or the project's path "
                         "differs, or the target is not deterministic");
    int length = strstr(name, "sha256") ? 12 : 100;
    return hs_format("%s is %.*s here and %.*s on the server", name, length, ours, length, theirs);
}

/* NULL if there are none. The caller frees it. */
static char *list_differences(json_object *ours, json_object *theirs) {
    HS_AUTO_TEXTS char **differences = NULL;
    json_object_object_foreach(ours, name, value) {
        const char *here = hs_value_text(value) ?: "", *there = hs_get_text(theirs, name, "absent");
        /* The trial comes last, and differs whenever anything else does. */
        bool is_news =
            hs_text_after(name, "trial.") ? !differences : arrlenu(differences) < DIFFERENCES_TOLD_MAX;
        if (is_news && !hs_text_is(here, there))
            arrput(differences, word_difference(name, here, there));
    }
    if (!differences && !json_object_equal(ours, theirs))
        arrput(differences, hs_strdup("the server's program has inputs that this one lacks"));
    return differences ? hs_text_join(differences, "; ") : NULL;
}

static void check_inputs(bay *place, json_object *inputs) {
    HS_AUTO_FREE char *differences = list_differences(inputs, hs_get(place->shop->job, "inputs"));
    place->is_ready = !differences;
    if (differences)
        give_up(place->shop, differences);
    else
        hand_over(place);
}

static void deliver(bay *place, json_object *results) {
    hs_shop *shop = place->shop;
    hs_sandbox_lift_deadline(place->sandbox);
    place->used_ms = hs_clock_monotonic_ms();
    shop->busy = NULL;
    json_object_put(HS_TAKE(shop->job));
    json_object_object_del(results, "type");
    shop->done(shop->context, results);
}

static void on_message(void *context, json_object *message) {
    bay *place = context;
    const char *type = hs_get_text(message, "type", "");
    if (place != place->shop->busy)
        return;
    if (hs_text_is(type, "inputs") && hs_get_object(message, "inputs"))
        check_inputs(place, hs_get(message, "inputs"));
    else if (hs_text_is(type, "results"))
        deliver(place, message);
    else
        hs_sandbox_renew_deadline(place->sandbox);
}

static void on_outcome(void *context, json_object *outcome) {
    bay *place = context;
    place->sandbox = NULL;
    if (place == place->shop->busy)
        give_up(place->shop, hs_get_text(outcome, "error", "its runner ended"));
    else if (!place->posting)
        bay_free(place);
    else
        place->is_ready = place->is_taught = false;
}

/* Only numbers, a model's parameters and the choice of engine come from the server. */
static int make_job(const hs_shop *shop, json_object *leased, hs_job **ret, hs_error *err) {
    const char *name = hs_get_text(leased, "target", ""), *mode = hs_get_text(leased, "mode", "");
    const hs_served_target *served = hs_settings_target(shop->settings, name);
    if (!served)
        return hs_error_say(err, -ENOENT, "it has no target '%.80s'", name);
    if (!hs_text_is(mode, "search") && !hs_text_is(mode, "sweep"))
        return hs_error_say(err, -EINVAL, "it takes no job of the mode '%.80s'", mode);
    HS_AUTO_VALUE json_object *value = hs_new_object();
    hs_set_u64(value, "version", HS_JOB_VERSION);
    hs_set_text(value, "project", served->project ?: "/");
    hs_set_u64(value, "jobs", shop->width);
    static const char *const passed_on[] = {"mode", "seed", "params", "trial_steps"};
    for (size_t i = 0; i < HS_COUNT(passed_on); i++)
        if (hs_get(leased, passed_on[i]))
            hs_set(value, passed_on[i], json_object_get(hs_get(leased, passed_on[i])));
    json_object *target = hs_set(value, "target", hs_target_to_value(served->target, true));
    hs_set(target, "budget", json_object_get(hs_get(leased, "budget")));
    if (served->target->kind == HS_TARGET_PROCESS)
        hs_set_text(target, "backend", hs_get_text(leased, "backend", ""));
    int r = hs_job_from_value(value, ret, err);
    if (r < 0)
        return r;
    (*ret)->reach = HS_REACH_SHARE;
    (*ret)->hermit = hs_text_is((*ret)->target->backend, "hermit") ? hs_find_hermit("/") : NULL;
    (*ret)->wasmtime = served->target->kind == HS_TARGET_WASM ? hs_find_wasmtime("/") : NULL;
    return 0;
}

static bay *find_bay(hs_shop *shop, const char *posting) {
    HS_FOREACH(each, shop->bays) {
        bay *place = *each;
        if (hs_text_is(place->posting, posting)) {
            HS_REMOVE(place->shop->bays, place);
            return place;
        }
    }
    bay *place = HS_NEW(bay);
    *place = (bay){shop, hs_strdup(posting)};
    return place;
}

void hs_shop_start(hs_shop *shop, json_object *job) {
    bay *place = shop->busy = find_bay(shop, hs_get_text(job, "posting", ""));
    arrput(shop->bays, place);
    shop->job = json_object_get(job);
    if (hs_get(job, "knowledge")) {
        free(place->knowledge_id);
        json_object_put(place->knowledge);
        place->knowledge_id = hs_strdup(hs_get_text(job, "knowledge_id", ""));
        place->knowledge = json_object_get(hs_get(job, "knowledge"));
        place->is_taught = false;
    }
    static const hs_sandbox_handlers handlers = {.message = on_message, .outcome = on_outcome};
    HS_CLEANUP(hs_job_freep) hs_job *made = NULL;
    hs_error err;
    if (place->sandbox)
        hand_over(place);
    else if (make_job(shop, job, &made, &err) < 0 ||
             hs_supervisor_start(shop->supervisor, made, &handlers, place, &place->sandbox, &err) < 0)
        give_up(shop, err.message);
}

char *hs_shop_tidy(hs_shop *shop) {
    HS_AUTO_ARRAY char **known = NULL;
    size_t kept = 0;
    for (size_t i = arrlenu(shop->bays); i-- > 0;) {
        bay *place = shop->bays[i];
        if (!place->posting)
            continue;
        if (++kept > BAYS_MAX || hs_clock_monotonic_ms() > place->used_ms + IDLE_MS_MAX)
            dismiss(place);
        else if (place->knowledge_id)
            arrput(known, place->knowledge_id);
    }
    return hs_text_join(known, ",");
}
