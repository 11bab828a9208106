/* SPDX-License-Identifier: Apache-2.0 */
/* `failures`: the stored failures. */
#include "ctl/commands/commands.h"

#include "ctl/report/words.h"
#include "ctl/session/listing.h"

static void print_failure(hs_printer *out, json_object *record) {
    hs_print_line(out, HS_PLAIN, "%s  %-24s %-8.8s  %-16s  %s  %s", hs_get_text(record, "id", "?"),
                  hs_get_text(record, "target", "?"), hs_get_text(record, "bundle_hash", "-"),
                  hs_get_text(hs_get(record, "finding"), "status", "?"),
                  hs_local_time(hs_get_u64(record, "created_at", 0)).text,
                  hs_get_text(record, "message", ""));
}

int hs_command_failures(hs_session *session, hs_error *err) {
    return hs_listing_print(session, &(hs_listing){HS_METHOD_FAILURES_LIST, "failures", print_failure}, err);
}
