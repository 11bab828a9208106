/* SPDX-License-Identifier: Apache-2.0 */
/* The names that could finish a word. */
#pragma once

#include "ctl/report/print.h"

typedef struct hs_offers {
    hs_printer *out;
    const char *typed; /* what they must start with */
    char **names;      /* an array of those printed */
} hs_offers;

void hs_offers_done(hs_offers *offers);

/* Prints name, unless it is NULL, does not fit, was offered before or would mean something to a shell. */
HS_PRINTF(3, 4) void hs_offer_name(hs_offers *offers, const char *name, const char *about_format, ...);
