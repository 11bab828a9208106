/* SPDX-License-Identifier: Apache-2.0 */
/* Advisory locks. The host would see one owner for all guests, so they are simulated. */
#pragma once

#include "backends/process/native/files/tree.h"

/* fcntl's F_GETLK, F_SETLK and F_SETLKW, and their F_OFD forms. */
long hs_locks_control(hs_call *call, hs_file *file, int command, uint64_t address);

/* Drops all that owner, an hs_process or an hs_file, holds on node. */
void hs_locks_release(hs_node *node, const void *owner);
