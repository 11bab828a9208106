/* SPDX-License-Identifier: Apache-2.0 */
/* Lifting bundles out of whatever surrounds them: a report, a CI log, an editor's line ends. */
#pragma once

#include "protocol/base/error.h"

typedef struct hs_bundle_line {
    const char *key;
    const char *value; /* trimmed, and still escaped */
    size_t number;     /* in the input, from 1 */
} hs_bundle_line;

/* A header and the bundle's lines after it. The strings point into the scanner's text. */
typedef struct hs_bundle_excerpt {
    const char *header;
    bool is_in_log; /* something other than blanks comes before the header */
    hs_bundle_line *lines;
} hs_bundle_excerpt;

/* Start it with rest alone: text that it may overwrite, with no NUL before its end. */
typedef struct hs_bundle_scanner {
    char *rest;
    char *line; /* read, and not yet used */
    size_t number;
    bool has_seen_text;
} hs_bundle_scanner;

/* Returns 1 and the next excerpt, whose array the caller frees, 0 at the end, or -EFBIG. */
int hs_bundle_scan(hs_bundle_scanner *scanner, hs_bundle_excerpt *ret, hs_error *err);
