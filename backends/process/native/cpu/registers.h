/* SPDX-License-Identifier: Apache-2.0 */
/* A guest thread's processor state while it is not running. switch.S knows this layout. */
#pragma once

#include <stdint.h>

/* In the order of their encodings. */
typedef enum hs_register {
    HS_RAX,
    HS_RCX,
    HS_RDX,
    HS_RBX,
    HS_RSP,
    HS_RBP,
    HS_RSI,
    HS_RDI,
    HS_R8,
    HS_R9,
    HS_R10,
    HS_R11,
    HS_R12,
    HS_R13,
    HS_R14,
    HS_R15,
    HS_REGISTER_COUNT,
} hs_register;

/* The standard XSAVE format, up to and including AVX-512. */
enum {
    HS_XSAVE_BYTES = 2696,
    HS_XSAVE_ALIGNMENT = 64
};

typedef struct hs_registers {
    uint64_t general[HS_REGISTER_COUNT];
    uint64_t flags;
    uint64_t fs_base;
    uint8_t *vector; /* the XSAVE area: the aligned part of vector_room */
    uint64_t rip;
    uint64_t virtual_flags; /* the alignment-check and trap flags, which would kill the engine */
    uint8_t vector_room[HS_XSAVE_BYTES + HS_XSAVE_ALIGNMENT];
} hs_registers;
