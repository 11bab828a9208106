/* SPDX-License-Identifier: Apache-2.0 */
/* Questions for the keeper. */
#include "backends/confine/terms.h"

#include "protocol/base/frame.h"
#include "protocol/job/job.h"

static int ask(const char *question, json_object **ret, hs_error *err) {
    HS_AUTO_VALUE json_object *request = hs_new_object();
    hs_set_text(request, "ask", question);
    int r = hs_frame_send(HS_RUNNER_FD_HOST, request, err);
    if (r == 0)
        r = hs_frame_receive(HS_RUNNER_FD_HOST, ret, err);
    if (r == 0)
        return hs_error_say(err, -ECONNRESET, "the sandbox's keeper has gone");
    return r < 0 ? hs_error_prefix(err, "ask the sandbox's keeper") : 0;
}

int hs_terms_get(const hs_terms **ret, hs_error *err) {
    static json_object *reply;
    static hs_terms terms;
    if (!reply) {
        int r = ask("terms", &reply, err);
        if (r < 0)
            return r;
    }
    terms = (hs_terms){
        .namespaces = hs_get_bool(reply, "namespaces"),
        .seccomp = hs_get_bool(reply, "seccomp"),
        .landlock_abi = hs_get_u64(reply, "landlock_abi", 0),
        .scratch = hs_get_text(reply, "scratch", NULL),
        .scratch_bytes_max = hs_get_u64(reply, "scratch_bytes_max", 0),
        .user_tasks_max = hs_get_u64(reply, "user_tasks_max", 0),
        .readable = hs_get(reply, "readable"),
        .listable = hs_get(reply, "listable"),
        .devices = hs_get(reply, "devices"),
    };
    *ret = &terms;
    return 0;
}

void hs_terms_check_limits(void) {
    HS_AUTO_VALUE json_object *reply = NULL;
    hs_error err;
    (void)ask("limits", &reply, &err);
}
