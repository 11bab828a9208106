/* SPDX-License-Identifier: Apache-2.0 */
/* The check is asked for as any caller without the adhoc right would: by the target's name. */
#include "daemon/explore.h"

#include <stdio.h>

#include "daemon/log/log.h"

static const char *name_of(const hs_exploration *self) {
    return hs_get_text(hs_get(self->request, "definition"), "name", "");
}

static void on_event(void *context, uint64_t id, const char *event, json_object *data) {
}

static void on_answer(void *context, uint64_t id, json_object *result, const hs_error *err) {
    const hs_exploration *self = context;
    const char *run = hs_get_text(hs_get(result, "run"), "id", NULL);
    if (err)
        hs_log(LOG_ERR, NULL, "the check did not start: %s", err->message);
    if (id == 0)
        return;
    printf("hairspring: explore %s at %s/#/explore/%s%s%s\n", name_of(self), self->url, name_of(self),
           run ? "?run=" : "", run ?: "");
    (void)fflush(stdout);
}

static bool is_congested(void *context) {
    return false;
}

void hs_exploration_start(hs_exploration *self, hs_service *service) {
    static const hs_session_events events = {on_event, on_answer, is_congested};
    hs_error err;
    if (hs_session_new(service, (hs_rights){HS_ROLE_RUN}, &events, self, &self->session, &err) < 0) {
        on_answer(self, 1, NULL, &err);
        return;
    }
    HS_AUTO_VALUE json_object *hello = hs_new_object(), *start = hs_new_object();
    hs_set_u64(hello, "protocol", HS_PROTOCOL_VERSION);
    hs_session_call(self->session, 0, hs_methods[HS_METHOD_HELLO].name, hello);
    hs_set_text(start, "target", name_of(self));
    hs_set_text(start, "mode", "check");
    hs_set_bool(start, "detach", true);
    static const char *const passed_on[] = {"check", "jobs", "budget"};
    for (size_t i = 0; i < HS_COUNT(passed_on); i++)
        hs_set(start, passed_on[i], json_object_get(hs_get(self->request, passed_on[i])));
    hs_session_call(self->session, 1, hs_methods[HS_METHOD_RUNS_START].name, start);
}

void hs_exploration_done(hs_exploration *self) {
    if (self->session)
        hs_session_free(HS_TAKE(self->session));
}
