/* SPDX-License-Identifier: Apache-2.0 */
/* Confirming a failure, and reading its checks. */
#include <string.h>

#include "daemon/gateway/mcp/actions.h"
#include "daemon/gateway/mcp/bound.h"
#include "daemon/gateway/mcp/explain.h"

enum {
    CHECKS_BYTES_MAX = HS_MCP_RESULT_BYTES_MAX - (4 << 10)
};

static void tell_confirmation(hs_mcp_call *call, json_object *found) {
    HS_AUTO_FREE char *explanation = hs_mcp_explain_confirmation(found);
    hs_set_text(found, "explanation", explanation);
    hs_mcp_reply(call, found);
}

static void confirm_failure(hs_mcp_call *call) {
    if (hs_mcp_may_wait(call))
        hs_mcp_ask_own_view(call);
}

const hs_mcp_action hs_mcp_confirm_failure = {"confirm_failure", .needs_targets = true,
                                              .start = confirm_failure, .tell = tell_confirmation};

/* The newest matter most, and cutting a list to fit would keep the oldest. */
static void tell_checks(hs_mcp_call *call, json_object *found) {
    json_object *checks = hs_get(found, "checks");
    size_t omitted = hs_value_length(checks), bytes = 0;
    for (; omitted > 0; omitted--) {
        bytes += hs_mcp_size(json_object_array_get_idx(checks, omitted - 1)) + strlen(",");
        if (bytes > CHECKS_BYTES_MAX)
            break;
    }
    if (omitted > 0) {
        (void)json_object_array_del_idx(checks, 0, omitted);
        hs_set_u64(found, "checks_omitted", omitted);
        hs_set_bool(found, "truncated", true);
    }
    hs_mcp_reply(call, found);
}

const hs_mcp_action hs_mcp_get_failure_checks = {"get_failure_checks", .tell = tell_checks};
