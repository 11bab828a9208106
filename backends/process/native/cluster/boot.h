/* SPDX-License-Identifier: Apache-2.0 */
/* Making and starting a machine. power.h has its states, and the rules for all these calls. */
#pragma once

#include "backends/process/native/kernel/machine.h"
#include "backends/process/native/memory/loader.h"

/* name outlives the world. The new machine is hs_here. */
hs_machine *hs_machine_new(const char *name, uint64_t data_seed);

/* Runs command, a {program, arguments} of the setup, as its next boot. NULL if that ended the trial. */
hs_process *hs_machine_start(hs_machine *machine, json_object *command);

/* Loads the program of the current thread, which hs_machine_start made. */
void hs_machine_launch(hs_thread *thread);

/* Starts a node again, unless it is up, on its way down, or held down. */
void hs_cluster_restart(hs_machine *node);

/* Makes the first process, runs program in it, and makes its thread the current one. */
int hs_process_boot(const char *program, hs_image *image, hs_error *err);
