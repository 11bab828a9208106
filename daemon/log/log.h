/* SPDX-License-Identifier: Apache-2.0 */
/* The daemon's log: journal entries with fields if standard error is the journal, else lines on it. */
#pragma once

#include <syslog.h>

#include "protocol/base/error.h"

/* priority is one of syslog's. run_id may be NULL. The message may hold untrusted text. */
HS_PRINTF(3, 4) void hs_log(int priority, const char *run_id, const char *format, ...);

/* Opens a log file for appending, after setting it aside if it has grown large. Returns a descriptor. */
int hs_log_open(const char *path, hs_error *err);
