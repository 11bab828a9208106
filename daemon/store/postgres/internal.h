/* SPDX-License-Identifier: Apache-2.0 */
/* What the PostgreSQL driver's files share. Beside the store's tables it has two of its own:
 *
 *   hairspring_schema    the version. Every transaction locks it first, so a migration waits for them all.
 *   hairspring_daemons   a row for each open store: when it was last seen, and the last write that it
 * committed.
 *
 * A connection also holds the advisory lock whose key is its owner. */
#pragma once

#include "daemon/store/postgres/library.h"
#include "daemon/store/postgres/postgres.h"

/* Of the built-in types, which never change. */
enum {
    HS_OID_BOOL = 16,
    HS_OID_INT8 = 20,
    HS_OID_INT2 = 21,
    HS_OID_INT4 = 23,
    HS_OID_TEXT = 25,
    HS_OID_BOOL_ARRAY = 1000,
    HS_OID_TEXT_ARRAY = 1009,
    HS_OID_INT8_ARRAY = 1016,
    HS_OID_VARCHAR = 1043,
    HS_OID_NUMERIC = 1700,
};

/* Both are arrays, and so is each text. */
typedef struct hs_postgres_parameters {
    Oid *types;
    char **texts;
} hs_postgres_parameters;

typedef struct hs_postgres {
    hs_db base;
    const hs_database *database;
    hs_postgres_host host;

    PGconn *connection; /* NULL while it is lost */
    hs_error why_lost;  /* as of the latest try */
    uint64_t lost_ms;   /* these are monotonic times, or 0 */
    uint64_t retry_ms;  /* of the next try */
    uint64_t returned_ms;
    uint64_t seen_ms; /* when its row last said so */

    char **prepared; /* an array: the names of the statements that the connection has */

    bool is_writing; /* these three of the latest transaction */
    bool is_retry;
    bool met_another;      /* so the transaction was undone, and may work if it is tried again */
    uint64_t writes;       /* numbers each try of a write */
    uint64_t stored_write; /* the last that had committed when the connection was made */

    char *insertion;                /* the statement, until it is flushed */
    hs_postgres_parameters columns; /* of the rows that are not yet sent */
    uint64_t inserted;
} hs_postgres;

static inline hs_postgres *hs_postgres_of(hs_db *db) {
    return (hs_postgres *)db;
}

/* failure.c */

/* Records what libpq says of the connection, or of result unless that is NULL. */
int hs_postgres_failed(hs_postgres *self, const PGresult *result, hs_error *err);

/* prepared.c */

/* If the statement is worth keeping, has the server keep it and sets *ret to its name. types is an array. */
int hs_postgres_prepare(hs_postgres *self, const char *sql, const Oid *types, const char **ret,
                        hs_error *err);

/* statement.c */

void hs_postgres_parameters_done(hs_postgres_parameters *parameters);
/* Appends to an array the value of a cell that is not null. */
void hs_postgres_write_cell(const hs_cell *cell, char **text);
/* sql is PostgreSQL's own, and may be several statements if there are no parameters. visit may be NULL. */
int hs_postgres_send(hs_postgres *self, const char *sql, const hs_postgres_parameters *parameters,
                     hs_driver_visit *visit, void *context, hs_error *err);
/* The same with no parameters. Sets *ret, unless that is NULL, to the number that starts the last row. */
HS_PRINTF(4, 5) int hs_postgres_ask(hs_postgres *self, uint64_t *ret, hs_error *err, const char *format, ...);
int hs_postgres_query(hs_db *db, const hs_driver_query *query, hs_error *err);
int hs_postgres_script(hs_db *db, const char *sql, hs_error *err);

/* insertion.c */

int hs_postgres_insert(hs_db *db, const char *table, const hs_sql_cells *row, hs_error *err);
int hs_postgres_flush(hs_db *db, hs_error *err);

/* connection.c */

int hs_postgres_connect(hs_postgres *self, hs_error *err);
/* If the connection has broken, as cause says, drops it and returns true. */
bool hs_postgres_note_loss(hs_postgres *self, const hs_error *cause);
/* Waits for a connection. -ENOTCONN once the server has been away too long. */
int hs_postgres_reach(hs_postgres *self, hs_error *err);
void hs_postgres_await(hs_db *db);

/* presence.c */

/* Makes a new connection the daemon's only one, and sets stored_write. */
int hs_postgres_arrive(hs_postgres *self, hs_error *err);
/* Renews the daemon's row if that is due. Returns the milliseconds until it is due again. */
int hs_postgres_stay(hs_postgres *self, hs_error *err);
void hs_postgres_depart(hs_postgres *self);
int hs_postgres_is_alive(hs_db *db, uint64_t owner, hs_error *err);

/* transaction.c */

int hs_postgres_transact(hs_db *db, hs_sql_access access, hs_sql_body *body, void *context, hs_error *err);
