/* SPDX-License-Identifier: Apache-2.0 */
/* Views of a run's properties. They are all in its outcome, so they are filtered and paged here. */
#include <inttypes.h>

#include "daemon/gateway/views/all.h"
#include "daemon/gateway/views/call.h"
#include "daemon/gateway/views/evidence.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    ROWS_DEFAULT = 100
};

static const char *const statuses[] = {"violation", "unmet", "unrated", "pass", NULL};

static bool is_wanted(json_object *params, json_object *row) {
    for (const char *const *name = HS_NAMES("status", "kind"); *name; name++)
        if (hs_get(params, *name) && !json_object_equal(hs_get(params, *name), hs_get(row, *name)))
            return false;
    return hs_text_after(hs_get_text(hs_get(row, "guest"), "id", ""), hs_get_text(params, "q", ""));
}

typedef struct ranked {
    double rank; /* the highest comes first */
    json_object *row;
} ranked;

static double rank_of(json_object *row, const char *sort) {
    json_object *rate = hs_get(row, "rate");
    if (hs_text_is(sort, "evals"))
        return (double)hs_get_u64(row, "evals", 0);
    if (hs_text_is(sort, "rate"))
        return (double)hs_get_u64(rate, "k", 0) / (double)(hs_get_u64(rate, "n", 0) ?: 1);
    for (int i = 0; hs_text_is(sort, "status") && statuses[i]; i++)
        if (hs_text_is(statuses[i], hs_get_text(row, "status", NULL)))
            return -i;
    return 0;
}

static int compare_ranks(const void *a, const void *b) {
    const ranked *one = a, *other = b;
    if (one->rank != other->rank)
        return one->rank > other->rank ? -1 : 1;
    return hs_get_u64(one->row, "idx", 0) < hs_get_u64(other->row, "idx", 0) ? -1 : 1;
}

static void add_page(json_object *reply, json_object *params, json_object *rows) {
    HS_AUTO_ARRAY ranked *wanted = NULL;
    HS_VALUE_FOREACH(row, rows)
        if (is_wanted(params, row))
            arrput(wanted, ((ranked){rank_of(row, hs_get_text(params, "sort", "status")), row}));
    if (wanted)
        qsort(wanted, arrlenu(wanted), sizeof *wanted, compare_ranks);
    uint64_t first = hs_get_u64(params, "cursor", 0), end = first + hs_get_u64(params, "limit", ROWS_DEFAULT);
    json_object *page = hs_set(reply, "properties", hs_new_array());
    for (uint64_t i = first; i < HS_MIN(end, arrlenu(wanted)); i++)
        hs_push(page, json_object_get(wanted[i].row));
    hs_set_u64(reply, "total", arrlenu(wanted));
    hs_set(reply, "next_cursor", NULL);
    if (end < arrlenu(wanted))
        hs_set_format(reply, "next_cursor", "%" PRIu64, end);
}

static void add_counts(json_object *reply, json_object *found) {
    json_object *whole = hs_get(hs_get(found, "outcome"), "property_run"), *given = hs_get(whole, "counts");
    json_object *counts = hs_set(reply, "counts_by_status", hs_new_object());
    for (const char *const *status = statuses; *status; status++)
        hs_set_u64(counts, *status, hs_get_u64(given, *status, 0));
    hs_set_format(reply, "headline",
                  "%" PRIu64 " failed, %" PRIu64 " unmet, %" PRIu64 " unrated and %" PRIu64 " passed; %s",
                  hs_get_u64(given, "violation", 0), hs_get_u64(given, "unmet", 0),
                  hs_get_u64(given, "unrated", 0), hs_get_u64(given, "pass", 0),
                  hs_evidence_completion_label(found));
}

static void tell_properties(hs_view_call *call, json_object *found) {
    json_object *outcome = hs_get(found, "outcome");
    json_object *reply = hs_view_run_reply(call, NULL, HS_NAMES(NULL));
    hs_set(reply, "header", hs_evidence_header(found));
    hs_set(reply, "claim", hs_evidence_claim(found));
    hs_set(reply, "notes", json_object_get(hs_get(outcome, "warnings")) ?: hs_new_array());
    hs_set_text(reply, "guest_note", HS_GUEST_NOTE);
    add_counts(reply, found);
    add_page(reply, call->params, hs_get(outcome, "properties"));
    hs_view_reply(call, reply);
}

static void get_properties(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_RUNS_GET, hs_view_pick(call->params, HS_NAMES("id=run_id")), tell_properties);
}

const hs_view hs_view_get_properties = {
    "get_properties",
    HS_ROLE_READ,
    "List a run's properties, and say how far they can be believed",
    HS_PARAMS(
        HS_PARAM_RUN_ID, {"status", HS_PARAM_TEXT, "Only those with this status", .choices = statuses},
        {"kind", HS_PARAM_TEXT, "Only those of this kind",
         .choices = HS_CHOICES("always", "always_or_unreachable", "sometimes", "reachable", "unreachable")},
        {"q", HS_PARAM_TEXT, "Only those whose id starts with this"},
        {"sort", HS_PARAM_TEXT, "Their order; worst status first if absent",
         .choices = HS_CHOICES("status", "id", "rate", "evals")},
        HS_PARAM_PAGE(HS_PAGE_ROWS_MAX)),
    get_properties,
};

static void tell_seeds(hs_view_call *call, json_object *page) {
    json_object *reply = HS_TAKE(call->kept), *seeds = hs_set(reply, "seeds", hs_new_array());
    HS_VALUE_FOREACH(trial, hs_get(page, "trials"))
        hs_push(seeds, hs_view_pick(trial, HS_NAMES("seed=seed_text", "seq")));
    hs_set(reply, "next_cursor", json_object_get(hs_get(page, "next_cursor")));
    hs_set_u64(reply, "scanned_trials", hs_get_u64(page, "scanned_trials", 0));
    hs_view_reply(call, reply);
}

static void find_seeds(hs_view_call *call, json_object *found) {
    json_object *rows = hs_get(hs_get(found, "outcome"), "properties");
    uint64_t index = hs_get_u64(call->params, "idx", 0);
    if (index >= hs_value_length(rows)) {
        hs_view_refuse(call, 404, "not_found", "that run has no property %" PRIu64, index);
        return;
    }
    const char *kind = hs_get_text(call->params, "seeds", "failing");
    call->kept = hs_view_run_reply(call, NULL, HS_NAMES(NULL));
    hs_set(call->kept, "property", json_object_get(json_object_array_get_idx(rows, index)));
    hs_set_text(call->kept, "seeds_kind", kind);
    hs_set_text(call->kept, "completion_label", hs_evidence_completion_label(found));
    hs_set_text(call->kept, "guest_note", HS_GUEST_NOTE);
    if (hs_text_is(kind, "none")) {
        tell_seeds(call, NULL);
        return;
    }
    const char *filter = hs_text_is(kind, "hit")     ? "hits=idx"
                         : hs_text_is(kind, "never") ? "misses=idx"
                                                     : "fails=idx";
    hs_view_ask(call, HS_METHOD_TRIALS_LIST,
                hs_view_pick_page(call, ROWS_DEFAULT, HS_NAMES("run=run_id", filter)), tell_seeds);
}

static void get_property(hs_view_call *call) {
    hs_view_ask(call, HS_METHOD_RUNS_GET, hs_view_pick(call->params, HS_NAMES("id=run_id")), find_seeds);
}

const hs_view hs_view_get_property = {
    "get_property",
    HS_ROLE_READ,
    "Get one property, and the seeds of the stored trials in which it failed, was hit or was never hit",
    HS_PARAMS(HS_PARAM_RUN_ID,
              {"idx", HS_PARAM_U64, "The property's place in its run's list", .required = true},
              {"seeds", HS_PARAM_TEXT, "Which seeds to list; failing if absent",
               .choices = HS_CHOICES("failing", "hit", "never", "none")},
              HS_PARAM_PAGE(HS_TRIAL_ROWS_MAX)),
    get_property,
};
