/* SPDX-License-Identifier: Apache-2.0 */
/* How likely a preemption at a site is to matter to the user's program, if the site is shared at all. */
#pragma once

#include "backends/process/native/cpu/decode.h"

enum {
    HS_WEIGHT_LEAST = 1,
    HS_WEIGHT_SHARED_MAPPING = 64,
};

uint8_t hs_weight_of_call(long number);

/* For the instruction at the registers' rip. */
uint8_t hs_weight_of_access(const hs_registers *registers, const hs_access *access, uint64_t address);
