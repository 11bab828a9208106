/* SPDX-License-Identifier: Apache-2.0 */
/* The gateway's stored tokens, of which only the hashes are kept. */
#include "daemon/store/database.h"
#include "protocol/base/clock.h"

int hs_tokens_add(sqlite3 *db, json_object *args, hs_error *err) {
    hs_set_u64(args, "now", hs_clock_epoch_ms());
    int r = hs_sql_run(db, "INSERT OR IGNORE INTO tokens VALUES (:label, :role, :hash, :now)", args, err);
    if (r < 0 || sqlite3_changes(db) > 0)
        return r;
    return hs_error_say(err, -EINVAL, "there is already a token '%s'; revoke it, or choose another label",
                        hs_get_text(args, "label", ""));
}

int hs_tokens_revoke(sqlite3 *db, json_object *args, hs_error *err) {
    int r = hs_sql_run(db, "DELETE FROM tokens WHERE label = :label", args, err);
    if (r < 0 || sqlite3_changes(db) > 0)
        return r;
    return hs_error_say(err, -ENOENT, "there is no stored token '%.80s'", hs_get_text(args, "label", ""));
}

int hs_tokens_list(sqlite3 *db, json_object *args, json_object *result, hs_error *err) {
    int r = hs_sql_page(db, "SELECT label, role, hash, created_at FROM tokens ORDER BY label", NULL, result,
                        "tokens", err);
    json_object_object_del(result, "next_cursor");
    return r;
}
