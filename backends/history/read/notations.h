/* SPDX-License-Identifier: Apache-2.0 */
/* The readers of each notation. Each takes the scan to the end of its text, and records the events. */
#pragma once

#include "backends/history/read/scan.h"

/* edn.c */

/* Passes white space, commas and comments. */
void hs_edn_skip_blanks(hs_scan *scan);
bool hs_edn_value(hs_scan *scan, hs_datum *ret);
bool hs_edn_events(hs_scan *scan);

/* json.c */
bool hs_json_events(hs_scan *scan);

/* log.c */
bool hs_log_events(hs_scan *scan);
