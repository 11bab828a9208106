/* SPDX-License-Identifier: Apache-2.0 */
/* gdb's end of a replay: a private Unix socket, and the gdb that we start on it. */
#pragma once

#include <sys/types.h>

#include "ctl/cli/args.h"
#include "ctl/report/print.h"
#include "protocol/base/value.h"

typedef struct hs_debugger hs_debugger;

/* Checks the options, finds gdb and listens. *ret is NULL if the options ask for no debugger. */
int hs_debugger_new(const hs_args *args, hs_printer *out, hs_debugger **ret, hs_error *err);
void hs_debugger_free(hs_debugger *debugger);
HS_DEFINE_CLEANUP(hs_debugger *, hs_debugger_free)

/* For hs_call's input_fd. */
const int *hs_debugger_input(const hs_debugger *debugger);

/* The events `stopped`, which starts gdb and waits for it to connect, and `output`. */
void hs_debugger_open(hs_debugger *debugger, json_object *failure);
void hs_debugger_pass(hs_debugger *debugger, const char *bytes, size_t size);

/* After the job: waits for gdb to exit. Returns 1 if the program was ever stopped, 0 if not, or an error. */
int hs_debugger_finish(hs_debugger *debugger, hs_error *err);
