/* SPDX-License-Identifier: Apache-2.0 */
/* Why a guest thread has left translated code. */
#pragma once

#include "backends/process/native/cpu/decode.h"
#include "backends/process/native/cpu/sites.h"

typedef enum hs_stop_kind {
    HS_STOP_TICKS,
    HS_STOP_POINT,
    HS_STOP_INSTRUCTION, /* one that the engine must perform */
    HS_STOP_FAULT,
    HS_STOP_READY, /* these two are a debugger's; see pauses.h */
    HS_STOP_STEPPED,
} hs_stop_kind;

/* The registers' rip is that of an instruction that has not run. Pointers last until the next run. */
typedef struct hs_stop {
    hs_stop_kind kind;
    const hs_instruction *instruction;

    hs_site *site; /* a point */
    const hs_access *access;
    const uint8_t *resume;

    int signal; /* a fault */
    int code;
    uint64_t address;
} hs_stop;
