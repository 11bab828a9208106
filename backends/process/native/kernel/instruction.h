/* SPDX-License-Identifier: Apache-2.0 */
/* The instructions whose results would differ from run to run, or harm the engine. */
#pragma once

#include "backends/process/native/cpu/decode.h"
#include "backends/process/native/kernel/world.h"

/* Performs one for the running thread, and moves its rip on. Not for HS_OP_SYSCALL. */
void hs_instruction_perform(hs_thread *thread, const hs_instruction *instruction);
