/* SPDX-License-Identifier: Apache-2.0 */
/* How a keeper is started. docs/internals.md gives its messages. */
#pragma once

#include <sys/types.h>

#include "protocol/base/error.h"

#ifdef __SANITIZE_ADDRESS__
#define HS_SANITIZED true
#else
#define HS_SANITIZED false
#endif

/* The descriptors that a keeper starts with. */
enum {
    HS_KEEPER_FD_RUNNER = 3, /* the runner's socket to the daemon, to be handed on */
    HS_KEEPER_FD_DAEMON = 4, /* when it closes, the job is killed */
    HS_KEEPER_FD_FIRST_FREE = 5,
};

/* The three become its descriptors 2, 3 and 4. */
int hs_keeper_spawn(int complaints, int runner_end, int keeper_end, pid_t *ret, hs_error *err);
