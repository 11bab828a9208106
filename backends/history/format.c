/* SPDX-License-Identifier: Apache-2.0 */
/* Writes a datum as EDN. Every level of nesting writes a byte, and is refused beyond DEPTH_MAX. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "backends/history/contents.h"

enum {
    DEPTH_MAX = 256
};

typedef struct writer {
    const hs_history *history;
    char *text;
    size_t length, room;
    bool cut;
} writer;

static void put(writer *self, const char *text) {
    for (; *text && !self->cut; text++) {
        self->cut = self->length == self->room;
        if (!self->cut)
            self->text[self->length++] = *text;
    }
}

static void put_text(writer *self, hs_datum datum, bool quoted) {
    size_t length;
    const unsigned char *text = (const unsigned char *)hs_datum_text(self->history, datum, &length);
    for (size_t i = 0; i < length && !self->cut; i++) {
        char piece[8] = {(char)text[i]};
        /* A terminal obeys U+0080 to U+009F too. The text ends in a NUL, so there is a next byte. */
        bool is_c1 = text[i] == 0xc2 && text[i + 1] >= 0x80 && text[i + 1] < 0xa0;
        if (text[i] == '\n' || text[i] == '\t')
            snprintf(piece, sizeof piece, "\\%c", text[i] == '\n' ? 'n' : 't');
        else if (text[i] < ' ' || text[i] == 0x7f || is_c1)
            snprintf(piece, sizeof piece, "\\u%04x", text[i += is_c1]);
        else if (quoted && (text[i] == '"' || text[i] == '\\'))
            snprintf(piece, sizeof piece, "\\%c", text[i]);
        put(self, piece);
    }
}

static void put_float(writer *self, double number) {
    if (!isfinite(number)) {
        put(self, isnan(number) ? "##NaN" : number > 0 ? "##Inf" : "##-Inf");
        return;
    }
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    put(self, text);
    if (!text[strspn(text, "-0123456789")])
        put(self, ".0");
}

static void put_datum(writer *self, hs_datum datum, int depth);

static void put_items(writer *self, hs_datum datum, const char *open, const char *close, int depth) {
    size_t count;
    const hs_datum *items = hs_datum_items(self->history, datum, &count);
    bool is_map = hs_datum_kind_of(self->history, datum) == HS_DATUM_MAP;
    put(self, open);
    self->cut |= depth == DEPTH_MAX;
    for (size_t i = 0; i < count && !self->cut; i++) {
        put(self, i == 0 ? "" : is_map && i % 2 == 0 ? ", " : " ");
        put_datum(self, items[i], depth + 1);
    }
    put(self, close);
}

static void put_datum(writer *self, hs_datum datum, int depth) {
    char number[24];
    switch (hs_datum_kind_of(self->history, datum)) {
    case HS_DATUM_NIL:
        return put(self, "nil");
    case HS_DATUM_BOOLEAN:
        return put(self, datum == HS_TRUE ? "true" : "false");
    case HS_DATUM_INTEGER:
        snprintf(number, sizeof number, "%" PRId64, hs_datum_as_integer(self->history, datum));
        return put(self, number);
    case HS_DATUM_FLOAT:
        return put_float(self, hs_datum_as_float(self->history, datum));
    case HS_DATUM_STRING:
        put(self, "\"");
        put_text(self, datum, true);
        return put(self, "\"");
    case HS_DATUM_KEYWORD:
        put(self, ":");
        return put_text(self, datum, false);
    case HS_DATUM_SYMBOL:
        return put_text(self, datum, false);
    case HS_DATUM_VECTOR:
        return put_items(self, datum, "[", "]", depth);
    case HS_DATUM_SET:
        return put_items(self, datum, "#{", "}", depth);
    case HS_DATUM_MAP:
        return put_items(self, datum, "{", "}", depth);
    }
}

/* Makes room for the dots without splitting a character. */
static void mark_cut(writer *self) {
    size_t keep = self->room < 3 ? 0 : HS_MIN(self->length, self->room - 3);
    while (keep > 0 && keep < self->length && (self->text[keep] & 0xc0) == 0x80)
        keep--;
    self->length = keep;
    self->cut = false;
    put(self, "...");
}

const char *hs_datum_format(const hs_history *history, hs_datum datum, char *text, size_t size) {
    if (size == 0)
        return text;
    writer self = {history, text, 0, size - 1};
    put_datum(&self, datum, 0);
    if (self.cut)
        mark_cut(&self);
    text[self.length] = '\0';
    return text;
}
