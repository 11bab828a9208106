/* SPDX-License-Identifier: Apache-2.0 */
/* Turns a real fault in translated code into the guest's own. */
#pragma once

#include <signal.h>

#include "backends/process/native/cpu/stop.h"

int hs_fault_init(hs_error *err);

/* The signal handler is in fault.S, and it alone calls the second. */
void hs_fault_entry(void);
void hs_fault_handle(int number, siginfo_t *info, ucontext_t *context);

/* After an exit of kind HS_EXIT_FAULT: sets rip, and says what happened. */
hs_stop hs_fault_take(hs_registers *registers);

/* The fault that an access to address raises. */
hs_stop hs_fault_at(uint64_t address, int prot);
