/* SPDX-License-Identifier: Apache-2.0 */
/* Prints JSON. */
#include "ctl/report/json.h"

#include <string.h>

#include "protocol/base/alloc.h"
#include "protocol/base/json_text.h"

static void print_value(hs_printer *out, json_object *value, bool indented) {
    HS_AUTO_FREE char *text = hs_json_text(value, indented);
    hs_print_bytes(out, text, strlen(text));
    hs_print_end(out);
}

void hs_print_json(hs_printer *out, json_object *value) {
    print_value(out, value, true);
}

void hs_print_json_line(hs_printer *out, json_object *value) {
    print_value(out, value, false);
}

void hs_print_json_end(hs_printer *out, const char *next_cursor) {
    HS_AUTO_VALUE json_object *last = hs_new_object();
    hs_set_text(last, "_next", next_cursor);
    hs_print_json_line(out, last);
}
