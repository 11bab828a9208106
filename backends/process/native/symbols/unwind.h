/* SPDX-License-Identifier: Apache-2.0 */
/* Walks a guest thread's stack. */
#pragma once

#include <elfutils/libdwfl.h>

#include "backends/process/native/cpu/registers.h"

/* An array of addresses, innermost first and never empty. A caller's lies inside its call instruction. */
uint64_t *hs_unwind(Dwfl *modules, const hs_registers *registers);
