/* SPDX-License-Identifier: Apache-2.0 */
/* A system call under way.
 *
 * It never sleeps inside the engine. It joins the queues that could end its wait and returns what hs_block
 * returns; once woken, it is run again from the top with the same hs_call. */
#pragma once

#include "protocol/base/macro.h"

typedef struct hs_thread hs_thread;

#define HS_NEVER UINT64_MAX

typedef struct hs_call {
    hs_thread *thread;
    long number;
    uint64_t args[6];
    unsigned attempt;     /* 0 the first time it is run */
    uint64_t deadline_ns; /* HS_NEVER at first; set it on attempt 0 */
    bool follows_realtime;
    uint64_t progress; /* 0 at first; the handler's own, such as bytes written so far */
    /* Optional. Runs once when the call is over, however it ends: the thread may be killed meanwhile. */
    void (*release)(struct hs_call *call);
    void *held; /* the handler's own, for release */
} hs_call;

/* Handler results that never reach the guest. */
enum {
    HS_BLOCKED = -600,
    HS_INTERRUPTED = -601, /* EINTR, or a restart if the signal's action has SA_RESTART */
    HS_AGAIN = -602,       /* run it again without waiting */
    HS_RESTARTED = -605,   /* a restart after the signal, whatever its action says */
    HS_NO_RETURN = -603,   /* the registers are already as they should be, or the thread is gone */
    HS_IN_NEW_HOST = -604, /* this is a host process that the call forked; the call is not its business */
};

/* NULL for a number that Linux does not have. */
const char *hs_call_name(long number);
