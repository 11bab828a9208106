/* SPDX-License-Identifier: Apache-2.0 */
/* The devices that the rest of the file system must know. */
#pragma once

#include "backends/process/native/files/builtin.h"

extern const hs_builtin hs_builtin_dev[];
extern const hs_file_ops hs_zero_ops;

/* Opens stream 1 or 2 of the trial's output. */
hs_file *hs_output_open(int stream, int flags);
