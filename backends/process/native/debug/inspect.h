/* SPDX-License-Identifier: Apache-2.0 */
/* What a debugger wants to know of the process whose memory this host holds. */
#pragma once

#include "backends/process/native/cpu/registers.h"
#include "protocol/base/macro.h"

/* Each is an array. The registers are in the layout that gdb assumes for x86-64 Linux. */
uint8_t *hs_inspect_registers(const hs_registers *registers);
uint8_t *hs_inspect_auxiliary_vector(void);

/* Where a thread keeps the thread-local variables of the module with this link_map, which is 0 in a static
 * program. 0 if it has none yet. */
uint64_t hs_inspect_thread_locals(const hs_registers *registers, uint64_t link_map);

/* Changes when the bytes in a range do. */
uint64_t hs_inspect_digest(uint64_t address, uint64_t size);
