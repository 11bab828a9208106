/* SPDX-License-Identifier: Apache-2.0 */
/* Turns what libpq says of a failure into an error, and notes whether another try might work. */
#include "daemon/store/postgres/internal.h"
#include "protocol/base/text.h"

#define UNIQUE_VIOLATION "23505"
#define SERIALIZATION_FAILURE "40001"
#define DEADLOCK_DETECTED "40P01"

int hs_postgres_failed(hs_postgres *self, const PGresult *result, hs_error *err) {
    const char *state = hs_pq.resultErrorField(result, PG_DIAG_SQLSTATE);
    self->met_another |= hs_text_is(state, SERIALIZATION_FAILURE) || hs_text_is(state, DEADLOCK_DETECTED) ||
                         (self->insertion && hs_text_is(state, UNIQUE_VIOLATION));
    const char *message =
        hs_pq.resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY) ?: hs_pq.errorMessage(self->connection);
    return hs_error_say(err, -EIO, "store %s: %.*s", self->database->name, (int)strcspn(message, "\n"),
                        message);
}
