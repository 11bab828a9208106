/* SPDX-License-Identifier: Apache-2.0 */
/* The few words that translated code reads and writes. Each host process has its own copy, at one
 * address, so the code itself can be shared. */
#pragma once

#include <stdbool.h>

#include "backends/process/native/cpu/registers.h"
#include "backends/process/native/memory/layout.h"

typedef struct hs_context {
    uint64_t spill[HS_REGISTER_COUNT]; /* guest registers that our own instructions have borrowed */
    uint64_t ticks_left;
    uint64_t branch_target; /* of an indirect branch that leaves for the engine */
    void *counters;         /* the running thread's; see sites.h */
    void (*leave)(void);
    uint64_t flags_slot; /* a stack of one word */
    uint32_t exit_index; /* which exit was taken */
} hs_context;

#define HS_CONTEXT ((hs_context *)HS_CONTEXT_ADDRESS)

/* In switch.S. hs_switch_enter runs translated code from entry, and returns when that code jumps to
 * hs_switch_leave. */
void hs_switch_enter(hs_registers *registers, const void *entry);
void hs_switch_leave(void);
extern hs_registers *hs_switch_parked;
extern bool hs_switch_may_park;
extern uint32_t hs_switch_xsave_mask;
extern uint64_t hs_switch_engine_fs;
