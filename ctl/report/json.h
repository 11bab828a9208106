/* SPDX-License-Identifier: Apache-2.0 */
/* JSON output: keys in alphabetical order, always UTF-8, and with nothing that steers a terminal. */
#pragma once

#include "ctl/report/print.h"
#include "protocol/base/value.h"

void hs_print_json(hs_printer *out, json_object *value);
void hs_print_json_line(hs_printer *out, json_object *value);

/* The line that ends a list: {"_next": next_cursor}. */
void hs_print_json_end(hs_printer *out, const char *next_cursor);
