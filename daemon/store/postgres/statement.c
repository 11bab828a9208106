/* SPDX-License-Identifier: Apache-2.0 */
/* Statements in PostgreSQL. Rows are read one at a time, so a long result takes no memory. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "daemon/store/postgres/dialect.h"
#include "daemon/store/postgres/internal.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

void hs_postgres_parameters_done(hs_postgres_parameters *parameters) {
    HS_FOREACH(text, parameters->texts)
        arrfree(*text);
    arrfree(parameters->texts);
    arrfree(parameters->types);
}

void hs_postgres_write_cell(const hs_cell *cell, char **text) {
    char digits[24];
    if (cell->text)
        hs_postgres_encode(cell->text, cell->size, text);
    else
        HS_APPEND(*text, digits, (size_t)snprintf(digits, sizeof digits, "%" PRId64, (int64_t)cell->number));
}

/* As sql.h has it. */
static hs_cell_kind kind_of(const PGresult *result, int column) {
    const char *name = hs_pq.fname(result, column);
    switch (hs_pq.ftype(result, column)) {
    case HS_OID_BOOL:
        return hs_pq.ftable(result, column) == InvalidOid ? HS_CELL_NUMBER : HS_CELL_BOOLEAN;
    case HS_OID_INT2:
    case HS_OID_INT4:
    case HS_OID_INT8:
    case HS_OID_NUMERIC:
        if (hs_text_is(name, "seed"))
            return HS_CELL_SEED;
        return hs_text_ends_with(name, "_hash") ? HS_CELL_HASH : HS_CELL_NUMBER;
    case HS_OID_VARCHAR:
        return HS_CELL_JSON;
    default:
        return HS_CELL_TEXT;
    }
}

/* A text is kept in bytes, a new array. */
static hs_cell read_cell(const PGresult *result, int column, char **bytes) {
    hs_cell cell = {hs_pq.fname(result, column), kind_of(result, column), hs_pq.getisnull(result, 0, column)};
    const char *value = hs_pq.getvalue(result, 0, column);
    if (cell.kind != HS_CELL_TEXT && cell.kind != HS_CELL_JSON) {
        cell.number = *value == 't' ? 1 : (uint64_t)strtoll(value, NULL, 10);
    } else if (!cell.is_null) {
        hs_postgres_decode(value, bytes);
        cell.size = arrlenu(*bytes);
        arrput(*bytes, '\0');
        cell.text = *bytes;
    }
    return cell;
}

static bool visit_row(const PGresult *result, hs_driver_visit *visit, void *context) {
    size_t count = (size_t)hs_pq.nfields(result);
    HS_AUTO_FREE hs_cell *cells = hs_alloc(count, sizeof *cells);
    HS_AUTO_FREE char **texts = hs_alloc(count, sizeof *texts);
    for (size_t i = 0; i < count; i++)
        cells[i] = read_cell(result, (int)i, &texts[i]);
    bool goes_on = visit(context, &(hs_sql_cells){cells, count});
    for (size_t i = 0; i < count; i++)
        arrfree(texts[i]);
    return goes_on;
}

static int start(hs_postgres *self, const char *sql, const hs_postgres_parameters *parameters,
                 hs_error *err) {
    const char *name = NULL;
    if (parameters && hs_postgres_prepare(self, sql, parameters->types, &name, err) < 0)
        return -EIO;
    int count = parameters ? (int)arrlenu(parameters->types) : 0;
    const char *const *texts = parameters ? (const char *const *)parameters->texts : NULL;
    bool is_sent = name         ? hs_pq.sendQueryPrepared(self->connection, name, count, texts, NULL, NULL, 0)
                   : parameters ? hs_pq.sendQueryParams(self->connection, sql, count, parameters->types,
                                                        texts, NULL, NULL, 0)
                                : hs_pq.sendQuery(self->connection, sql);
    return is_sent && hs_pq.setSingleRowMode(self->connection) ? 0 : hs_postgres_failed(self, NULL, err);
}

int hs_postgres_send(hs_postgres *self, const char *sql, const hs_postgres_parameters *parameters,
                     hs_driver_visit *visit, void *context, hs_error *err) {
    if (start(self, sql, parameters, err) < 0)
        return -EIO;
    int r = 0;
    for (PGresult *result; (result = hs_pq.getResult(self->connection)); hs_pq.clear(result)) {
        ExecStatusType status = hs_pq.resultStatus(result);
        if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE)
            r = r ?: hs_postgres_failed(self, result, err);
        else if (status == PGRES_SINGLE_TUPLE)
            visit = visit && visit_row(result, visit, context) ? visit : NULL;
        else if (!hs_text_after(hs_pq.cmdStatus(result), "SELECT"))
            self->base.changes = strtoull(hs_pq.cmdTuples(result), NULL, 10);
    }
    return r;
}

static bool keep_number(void *number, const hs_sql_cells *row) {
    *(uint64_t *)number = hs_cell_u64(row, 0);
    return true;
}

int hs_postgres_ask(hs_postgres *self, uint64_t *ret, hs_error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    HS_AUTO_FREE char *sql = NULL;
    HS_ASSERT(vasprintf(&sql, format, arguments) >= 0);
    va_end(arguments);
    return hs_postgres_send(self, sql, NULL, ret ? keep_number : NULL, ret, err);
}

static void add_parameter(hs_postgres_parameters *parameters, json_object *value) {
    hs_cell cell = hs_cell_of(value);
    char *text = NULL;
    hs_postgres_write_cell(&cell, &text);
    arrput(text, '\0');
    arrput(parameters->texts, text);
    arrput(parameters->types, cell.text                      ? HS_OID_TEXT
                              : cell.kind == HS_CELL_BOOLEAN ? HS_OID_BOOL
                                                             : HS_OID_INT8);
}

int hs_postgres_query(hs_db *db, const hs_driver_query *query, hs_error *err) {
    HS_AUTO_ARRAY json_object **values = NULL;
    HS_AUTO_FREE char *sql = hs_postgres_translate(query->sql, query->args, &values);
    HS_CLEANUP(hs_postgres_parameters_done) hs_postgres_parameters parameters = {0};
    HS_FOREACH(value, values)
        add_parameter(&parameters, *value);
    /* SQLite stops when it is no longer asked for rows; this server must be told beforehand. */
    HS_AUTO_FREE char *bounded =
        query->rows_max < INT64_MAX && hs_text_after(sql, "SELECT")
            ? hs_format("SELECT * FROM (%s) AS wanted LIMIT %" PRIu64, sql, query->rows_max)
            : NULL;
    return hs_postgres_send(hs_postgres_of(db), bounded ?: sql, &parameters, query->visit, query->context,
                            err);
}

int hs_postgres_script(hs_db *db, const char *sql, hs_error *err) {
    HS_AUTO_ARRAY json_object **none = NULL;
    HS_AUTO_FREE char *translated = hs_postgres_translate(sql, NULL, &none);
    return hs_postgres_send(hs_postgres_of(db), translated, NULL, NULL, NULL, err);
}
