/* SPDX-License-Identifier: Apache-2.0 */
/* What needs attention comes first, and a long list is cut. The JSON form has all of it. */
#include "ctl/report/properties.h"

#include <inttypes.h>

#include "ctl/report/check.h"
#include "ctl/report/words.h"
#include "protocol/base/text.h"

enum {
    ROWS_MAX = 20 /* of each status */
};

typedef struct status {
    const char *name;
    const char *word;
    hs_style style;
} status;

static const status statuses[] = {
    {"violation", "FAILED", HS_BAD},
    {"unmet", "UNMET", HS_CAUTION},
    {"unrated", "open", HS_DIM},
    {"pass", "ok", HS_GOOD},
};

static bool has_status(json_object *row, const status *wanted) {
    return hs_text_is(hs_get_text(row, "status", NULL), wanted->name);
}

static void print_share(hs_printer *out, const char *what, json_object *row, const char *count_key,
                        const char *seeds_key, uint64_t rated) {
    hs_print(out, HS_PLAIN, "%s in %" PRIu64 " of %s", what, hs_get_u64(row, count_key, 0),
             hs_counted(rated, "trial").text);
    json_object *seeds = seeds_key ? hs_get(row, seeds_key) : NULL;
    if (hs_value_length(seeds) > 0)
        hs_print(out, HS_DIM, ", first at seed %s",
                 hs_value_text(json_object_array_get_idx(seeds, 0)) ?: "?");
}

static void print_evidence(hs_printer *out, json_object *row, uint64_t rated) {
    const char *kind = hs_get_text(row, "kind", "");
    bool is_point = hs_text_is(kind, "reachable") || hs_text_is(kind, "unreachable");
    if (hs_get_u64(row, "trials_conflicted", 0) > 0)
        print_share(out, "has another type", row, "trials_conflicted", NULL, rated);
    else if (hs_get_u64(row, "trials_rated", 0) == 0 && !hs_get(row, "first_failing_seed"))
        hs_print(out, HS_PLAIN, "seen only in trials that were unrated or lost events");
    else if (hs_get_u64(row, "trials_hit", 0) == 0)
        hs_print(out, HS_PLAIN, "never reached");
    else if (hs_text_is(kind, "sometimes") && hs_get_u64(row, "trials_true", 0) == 0)
        print_share(out, "never true, though reached", row, "trials_hit", NULL, rated);
    else if (hs_text_is(kind, "sometimes") || hs_text_is(kind, "reachable"))
        print_share(out, is_point ? "reached" : "true", row, "trials_true", "seeds_true", rated);
    else if (hs_get_u64(row, "trials_false", 0) > 0)
        print_share(out, is_point ? "reached" : "false", row, "trials_false", "seeds_false", rated);
    else
        print_share(out, "held", row, "trials_hit", NULL, rated);

    uint64_t unrated = hs_get_u64(row, "failures_seen_in_inconclusive_trials", 0);
    if (unrated > 0)
        hs_print(out, HS_CAUTION, "; failed in %s", hs_counted(unrated, "unrated trial").text);
}

static void print_row(hs_printer *out, json_object *row, const status *shown, json_object *outcome) {
    json_object *guest = hs_get(row, "guest"), *place = hs_get(guest, "loc");
    hs_print(out, shown->style, "    %-6s", shown->word);
    hs_print(out, HS_PLAIN, " %s ", hs_get_text(row, "kind", "?"));
    hs_print(out, HS_BOLD, "%s", hs_get_text(guest, "id", "?"));
    hs_print(out, HS_PLAIN, ": ");
    if (hs_outcome_is_check(outcome))
        hs_report_check_evidence(out, row);
    else
        print_evidence(out, row, hs_get_u64(outcome, "rated", 0));
    if (place && shown->style != HS_GOOD)
        hs_print(out, HS_DIM, " (%s:%" PRIu64 ")", hs_get_text(place, "file", "?"),
                 hs_get_u64(place, "line", 0));
    hs_print_end(out);
}

static void print_rows(hs_printer *out, json_object *outcome, const status *shown) {
    size_t count = 0;
    HS_VALUE_FOREACH(row, hs_get(outcome, "properties"))
        if (has_status(row, shown) && count++ < ROWS_MAX)
            print_row(out, row, shown, outcome);
    if (count > ROWS_MAX)
        hs_print_line(out, HS_DIM, "    %-6s %zu more; --format json lists them", shown->word,
                      count - ROWS_MAX);
}

void hs_report_properties(hs_printer *out, json_object *outcome) {
    size_t count = hs_value_length(hs_get(outcome, "properties"));
    if (count > 0)
        hs_print_line(out, HS_PLAIN, "  properties (%zu):", count);
    for (size_t i = 0; i < HS_COUNT(statuses); i++)
        print_rows(out, outcome, &statuses[i]);
    if (hs_get_bool(hs_get(outcome, "property_run"), "ingest_incomplete"))
        hs_print_line(out, HS_CAUTION,
                      "    the table is full, and leaves out the rest; an id must not vary with data");
    uint64_t work = hs_get_u64(outcome, "work", 0);
    if (work > 0)
        hs_print_line(out, HS_PLAIN, "  work: %s", hs_counted(work, "operation").text);
}
