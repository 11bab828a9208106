/* SPDX-License-Identifier: Apache-2.0 */
/* The system calls that take advisory locks. */
#pragma once

#include "backends/process/native/files/file.h"

/* fcntl's F_GETLK, F_SETLK and F_SETLKW, and their F_OFD forms. */
long hs_locks_control(hs_call *call, hs_file *file, int command, uint64_t address);
