/* SPDX-License-Identifier: Apache-2.0 */
/* The processor that every guest sees: a fixed four-core model with features up to AVX2, less any that
 * the host lacks. Libraries choose their code by CPUID, so this keeps their paths alike across hosts. */
#pragma once

#include "protocol/base/error.h"

enum {
    HS_PROFILE_XSAVE_MASK = 0x7, /* x87, SSE and AVX */
    HS_PROFILE_XSAVE_BYTES = 832,
};

typedef struct hs_cpuid {
    uint32_t eax, ebx, ecx, edx;
} hs_cpuid;

/* -EOPNOTSUPP, with the reason, if this host cannot run the engine. */
int hs_cpuid_init(hs_error *err);

hs_cpuid hs_cpuid_answer(uint32_t leaf, uint32_t subleaf);

/* The state components that the host has enabled, of those that a thread's registers hold. */
uint32_t hs_cpuid_host_xsave_mask(void);
