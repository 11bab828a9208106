/* SPDX-License-Identifier: Apache-2.0 */
/* The course of a process target with faults: its command, and then what judges the disk. */
#pragma once

#include "backends/process/native/kernel/machine.h"

/* Opens the machine to the target's faults, if it has any. */
void hs_recovery_boot(hs_machine *machine);
