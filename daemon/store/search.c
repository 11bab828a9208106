/* SPDX-License-Identifier: Apache-2.0 */
/* Finds what an id, a seed or a hash stands for. Whatever has no index is looked for in recent rows only. */
#include "daemon/store/database.h"
#include "protocol/base/text.h"

enum {
    HITS_A_GROUP = 5,
    RECENT_RUNS = 1000,
    PROPERTY_RUNS = 50,
    SCHEDULE_TRIALS = 100000,
};

/* '~' sorts after all that an id can hold. */
#define STARTS(column, prefix) column " BETWEEN " prefix " AND " prefix " || '~'"
#define RECENT(count) "(SELECT number, id, seed FROM runs ORDER BY number DESC LIMIT " count ") AS recent"
#define TRIAL_COLUMNS "recent.id AS run_id, seq, trials.seed, verdict, schedule_hash"

/* SQLite's own subtraction turns to floating point where a seed would wrap. */
static void subtract(sqlite3_context *context, int count, sqlite3_value **values) {
    uint64_t difference = (uint64_t)sqlite3_value_int64(values[0]) - (uint64_t)sqlite3_value_int64(values[1]);
    sqlite3_result_int64(context, (int64_t)difference);
}

static const struct {
    const char *name, *sql;
} groups[] = {
    {"runs", "SELECT " RUN_COLUMNS " FROM runs WHERE number IN ("
             "    SELECT * FROM (SELECT number FROM runs WHERE " STARTS(
                 "id", ":q") " LIMIT :limit + 1) UNION "
                             "    SELECT * FROM (SELECT number FROM runs WHERE " STARTS(
                                 "id", "'run_' || :q") " LIMIT :limit + 1)) "
                                                       "ORDER BY number DESC"},
    {"failures", "SELECT " RECORD_COLUMNS " FROM failures WHERE " STARTS("id", ":q") " OR " STARTS(
                     "id", "'fail_' || :q") " OR " STARTS("bundle_hash", ":q")},
    {"properties", "SELECT recent.id AS run_id, key AS idx, json_extract(value, '$.status') AS status, "
                   "    json_extract(value, '$.guest.id') AS id "
                   "FROM " RECENT(":property_runs") " CROSS JOIN outcomes ON run = number, "
                                                    "    json_each(outcome, '$.properties') "
                                                    "WHERE instr(json_extract(value, '$.guest.id'), :q) = 1"},
    {"seeds",
     "SELECT " TRIAL_COLUMNS " FROM " RECENT(
         ":recent_runs") " CROSS JOIN trials "
                         "WHERE :seed IS NOT NULL AND run = number AND seq = subtract(:seed, recent.seed)"},
    {"schedules", "SELECT * FROM (SELECT " TRIAL_COLUMNS " FROM " RECENT(
                      ":recent_runs") " CROSS JOIN trials "
                                      "    WHERE :hash IS NOT NULL AND run = number LIMIT :schedule_trials) "
                                      "WHERE schedule_hash = :hash"},
};

int hs_search_store(sqlite3 *db, json_object *args, json_object *result, hs_error *err) {
    (void)sqlite3_create_function(db, "subtract", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL, subtract, NULL,
                                  NULL);
    json_object *scope = hs_set(result, "scope", hs_new_object());
    hs_set_u64(scope, "per_group", HITS_A_GROUP);
    hs_set_u64(scope, "recent_runs", RECENT_RUNS);
    hs_set_u64(scope, "property_runs", PROPERTY_RUNS);
    hs_set_u64(scope, "schedule_trials", SCHEDULE_TRIALS);
    json_object_object_foreach(scope, key, value)
        hs_set(args, key, json_object_get(value));
    hs_set_u64(args, "limit", HITS_A_GROUP);

    const char *text = hs_get_text(args, "q", "");
    uint64_t number;
    if (hs_text_to_u64(text, 10, &number) == 0)
        hs_set_u64(args, "seed", number);
    if (strlen(text) == 16 && hs_text_to_u64(text, 16, &number) == 0)
        hs_set_u64(args, "hash", number);

    bool has_more = false;
    for (size_t i = 0; i < HS_COUNT(groups); i++) {
        if (hs_sql_page(db, groups[i].sql, args, result, groups[i].name, err) < 0)
            return -EIO;
        has_more |= hs_get(result, "next_cursor") != NULL;
    }
    json_object_object_del(result, "next_cursor");
    hs_set_bool(result, "more", has_more);
    return 0;
}
