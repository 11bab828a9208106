/* SPDX-License-Identifier: Apache-2.0 */
/* Prints a stored list a page at a time, so that its length costs no memory. */
#include "ctl/session/listing.h"

#include "ctl/report/json.h"

int hs_listing_print(hs_session *session, const hs_listing *listing, hs_error *err) {
    const hs_args *args = &session->args;
    bool as_json = hs_args_has(args, HS_OPTION_JSON);
    /* The service's targets belong to no project of the caller's. */
    bool all = hs_args_has(args, HS_OPTION_ALL) || hs_session_service(session) || listing->params;
    HS_AUTO_VALUE json_object *params = json_object_get(listing->params) ?: hs_new_object();
    hs_set_text(params, "project", all ? NULL : session->project);

    uint64_t limit = hs_args_number(args, HS_OPTION_LIMIT), printed = 0;
    do {
        HS_AUTO_VALUE json_object *page = NULL;
        hs_set_u64(params, "limit", HS_MIN(limit - printed, HS_PAGE_ROWS_MAX));
        if (hs_session_call(session, listing->method, params, &page, err) < 0)
            return err->code;
        HS_VALUE_FOREACH(row, hs_get(page, listing->key)) {
            (as_json ? hs_print_json_line : listing->print_row)(&session->out, row);
            printed++;
        }
        hs_set(params, "cursor", json_object_get(hs_get(page, "next_cursor")));
    } while (hs_get(params, "cursor") && printed < limit && !session->out.error);

    if (as_json)
        hs_print_json_end(&session->out, hs_get_text(params, "cursor", NULL));
    else if (printed == 0)
        hs_print_line(&session->log, HS_PLAIN, "no %s%s", listing->key,
                      all ? "" : " in this folder; --all lists those of every project");
    return HS_EXIT_FINE;
}
