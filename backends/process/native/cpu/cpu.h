/* SPDX-License-Identifier: Apache-2.0 */
/* Runs a guest thread's instructions until something needs the engine. */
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

/* -EOPNOTSUPP if this host cannot run the engine. */
int hs_cpu_init(hs_error *err);

/* Runs from rip, for at most ticks. With past_point, the first instruction's tick and point have
 * already been counted. */
hs_stop hs_cpu_run(hs_registers *registers, hs_counter *counters, uint64_t ticks, bool past_point);

/* Goes on from a point, with the ticks that were left, as if there had been no stop. */
hs_stop hs_cpu_resume(hs_registers *registers, const hs_stop *point);

uint64_t hs_cpu_ticks_left(void);

/* Where an access would go with these registers. */
uint64_t hs_cpu_address(const hs_registers *registers, const hs_access *access);
