/* SPDX-License-Identifier: Apache-2.0 */
/* A libFuzzer target for the readers of histories. Beside memory errors it looks for an error that names no
 * line of the text, and for a value that reads differently once it has been printed. */
#include <stdio.h>

#include "backends/history/read/read.h"
#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

enum {
    PRINTED_BYTES = 1 << 16
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_error(const char *text, size_t size, const char *message) {
    size_t lines = 1;
    for (size_t i = 0; i < size; i++)
        lines += text[i] == '\n';
    const char *number = hs_text_after(message, "line ");
    HS_ASSERT(number);
    size_t line = strtoul(number, NULL, 10);
    HS_ASSERT(line >= 1 && line <= lines);
}

/* A symbol or keyword may hold what no spelling of it could. */
static bool has_one_spelling(const hs_history *history, hs_datum datum) {
    size_t count;
    const hs_datum *items = hs_datum_items(history, datum, &count);
    for (size_t i = 0; i < count; i++)
        if (!has_one_spelling(history, items[i]))
            return false;
    hs_datum_kind kind = hs_datum_kind_of(history, datum);
    return kind != HS_DATUM_SYMBOL && kind != HS_DATUM_KEYWORD;
}

static void check_round_trip(hs_history *history, hs_datum datum) {
    static char printed[PRINTED_BYTES];
    if (!has_one_spelling(history, datum) ||
        hs_text_ends_with(hs_datum_format(history, datum, printed, sizeof printed), "..."))
        return;
    hs_datum again;
    hs_error err;
    HS_ASSERT(hs_read_datum(history, printed, &again, &err) == 0 && again == datum);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    HS_AUTO_FREE char *text = memcpy(hs_alloc(size + 1, 1), bytes, size);
    hs_history *history = hs_history_new();
    hs_error err;
    if (hs_read_history(history, text, size, (hs_pairing)(size % (HS_PAIRING_ALWAYS + 1)), &err) < 0)
        check_error(text, size, err.message);
    for (size_t i = 0; i < hs_history_count(history); i++) {
        check_round_trip(history, hs_history_operation(history, i)->argument);
        check_round_trip(history, hs_history_operation(history, i)->result);
    }
    hs_history_free(history);
    return 0;
}
