/* SPDX-License-Identifier: Apache-2.0 */
/* Carries a coordinator's dealings with workers to the store, and tells it when there is news. */
#include <inttypes.h>

#include "daemon/log/log.h"
#include "daemon/service/internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/entropy.h"
#include "protocol/base/text.h"

struct hs_posting {
    hs_service *service;
    hs_sandbox *sandbox; /* NULL once it is closed */
    char *id;            /* not the run's, since a run that starts again numbers its shares anew */
    bool is_stored;
    bool in_store;
    bool has_told; /* of news, since it was last tended */
};

hs_posting *hs_posting_new(hs_service *service, hs_sandbox *sandbox) {
    hs_posting *posting = HS_NEW(hs_posting);
    *posting = (hs_posting){service, sandbox, hs_format("%016" PRIx64, hs_entropy_u64())};
    arrput(service->postings, posting);
    return posting;
}

static void posting_free(hs_posting *posting) {
    free(posting->id);
    free(posting);
}

static void on_tended(void *context, json_object *result, const hs_error *err) {
    hs_posting *posting = context;
    posting->in_store = false;
    if (!posting->sandbox) {
        posting_free(posting);
        return;
    }
    HS_AUTO_VALUE json_object *reply = json_object_get(result) ?: hs_new_object();
    hs_set_text(reply, "error", err ? err->message : NULL);
    hs_sandbox_renew_deadline(posting->sandbox);
    hs_sandbox_send(posting->sandbox, "tended", reply);
}

void hs_posting_tend(hs_posting *posting, json_object *run, json_object *changes) {
    if (posting->in_store)
        return;
    hs_set_text(changes, "posting", posting->id);
    hs_set_text(changes, "run", hs_get_text(run, "id", NULL));
    hs_set_text(changes, "target", hs_get_text(run, "target", NULL));
    hs_set_u64(changes, "lease_ms", posting->service->settings->lease_secs * 1000);
    posting->is_stored |= hs_get(changes, "terms") != NULL;
    posting->has_told = false;
    posting->in_store = true;
    hs_sandbox_lift_deadline(posting->sandbox); /* a database that restarts is waited for */
    hs_error err;
    if (hs_service_ask(posting->service, HS_STORE_TEND_POSTING, changes, on_tended, posting, &err) < 0)
        on_tended(posting, NULL, &err);
}

static void on_closed(void *context, json_object *result, const hs_error *err) {
    if (err)
        hs_log(LOG_ERR, NULL, "%s", err->message);
}

void hs_posting_close(hs_posting *posting) {
    if (!posting)
        return;
    hs_service *service = posting->service;
    HS_REMOVE(service->postings, posting);
    HS_AUTO_VALUE json_object *args = hs_new_object();
    hs_set_text(args, "posting", posting->id);
    hs_error err;
    if (posting->is_stored &&
        hs_service_ask(service, HS_STORE_CLOSE_POSTING, args, on_closed, NULL, &err) < 0)
        on_closed(NULL, NULL, &err);
    posting->sandbox = NULL;
    if (!posting->in_store)
        posting_free(posting);
}

void hs_postings_hear(void *context, const char *topic) {
    const hs_service *service = context;
    HS_FOREACH(each, service->postings) {
        hs_posting *posting = *each;
        if (posting->has_told || !hs_text_is(hs_text_after(topic, HS_TOPIC_NEWS), posting->id))
            continue;
        posting->has_told = true;
        HS_AUTO_VALUE json_object *news = hs_new_object();
        hs_sandbox_send(posting->sandbox, "news", news);
    }
}
