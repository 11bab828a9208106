/* SPDX-License-Identifier: Apache-2.0 */
/* Stopping and pausing a machine.
 *
 * down --hs_machine_start--> up --hs_machine_kill, hs_machine_lose_power--> stopping --last exit--> down
 *
 * Each call may come from any host process, even from a timer, so none touches guest memory: a process is
 * loaded, or dies, at its own next turn. */
#pragma once

#include "backends/process/native/kernel/machine.h"

void hs_machine_kill(hs_machine *machine);
void hs_machine_lose_power(hs_machine *machine);

/* Its processes do not run. Its kernel does. */
void hs_machine_pause(hs_machine *machine);
void hs_machine_resume(hs_machine *machine);

/* Whether the trial goes on after this process ends. */
bool hs_machine_bears_exit(hs_process *process, int wait_status);

/* A process of it has ended. */
void hs_machine_note_exit(hs_machine *machine);
