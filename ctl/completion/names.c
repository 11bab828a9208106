/* SPDX-License-Identifier: Apache-2.0 */
/* Looks up targets, ids and hashes where the finished command would. */
#include "ctl/completion/names.h"

#include "ctl/report/words.h"
#include "ctl/target/request.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

enum {
    ROWS_MAX = 100,
    SHORT_HASH_DIGITS = 8,
    HASH_DIGITS = 64,
};

/* A press of Tab must not send the token to an address that the user has not yet confirmed, nor wait for a
 * system service that is stopped. */
static bool may_ask(hs_session *session) {
    if (hs_args_has(&session->args, HS_OPTION_SERVER))
        return false;
    return !hs_args_has(&session->args, HS_OPTION_SYSTEM) || hs_session_attach(session, &(hs_error){0}) > 0;
}

/* NULL if there is none. The caller puts it. */
static json_object *newest_page(hs_session *session, hs_method_id method) {
    if (!may_ask(session) || !hs_session_has_store(session))
        return NULL;
    HS_AUTO_VALUE json_object *params = hs_new_object();
    hs_set_text(params, "project", hs_session_service(session) ? NULL : session->project);
    hs_set_u64(params, "limit", ROWS_MAX);
    json_object *page = NULL;
    (void)hs_session_call(session, method, params, &page, &(hs_error){0});
    return page;
}

void hs_offer_targets(hs_session *session, hs_offers *offers) {
    HS_AUTO_VALUE json_object *list = NULL;
    if (!may_ask(session) || hs_request_list_targets(session, &list, &(hs_error){0}) < 0)
        return;
    HS_VALUE_FOREACH(row, hs_get(list, "targets")) {
        const char *name = hs_get_text(row, "name", "");
        if (*name != '-') /* it would be taken for an option */
            hs_offer_name(offers, name, "%s", hs_get_text(row, "description", ""));
    }
}

void hs_offer_runs(hs_session *session, hs_offers *offers) {
    HS_AUTO_VALUE json_object *page = newest_page(session, HS_METHOD_RUNS_LIST);
    HS_VALUE_FOREACH(run, hs_get(page, "runs"))
        hs_offer_name(offers, hs_get_text(run, "id", NULL), "%s: %s, %s", hs_get_text(run, "target", "?"),
                      hs_get_text(run, "state", "?"), hs_local_time(hs_get_u64(run, "created_at", 0)).text);
}

static void offer_failure(hs_offers *offers, const char *name, json_object *record) {
    hs_offer_name(offers, name, "%s: %s", hs_get_text(record, "target", "?"),
                  hs_get_text(record, "message", ""));
}

void hs_offer_failures(hs_session *session, hs_offers *offers) {
    HS_AUTO_VALUE json_object *page = newest_page(session, HS_METHOD_FAILURES_LIST);
    HS_VALUE_FOREACH(record, hs_get(page, "failures"))
        offer_failure(offers, hs_get_text(record, "id", NULL), record);
}

void hs_offer_hashes(hs_session *session, hs_offers *offers) {
    HS_AUTO_VALUE json_object *page = newest_page(session, HS_METHOD_FAILURES_LIST);
    size_t digits = strlen(offers->typed) > SHORT_HASH_DIGITS ? HASH_DIGITS : SHORT_HASH_DIGITS;
    HS_VALUE_FOREACH(record, hs_get(page, "failures")) {
        HS_AUTO_FREE char *hash = hs_strndup(hs_get_text(record, "bundle_hash", ""), digits);
        offer_failure(offers, hash, record);
    }
}
