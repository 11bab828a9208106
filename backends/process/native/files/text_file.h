/* SPDX-License-Identifier: Apache-2.0 */
/* A regular file that is built in, once it is open. */
#pragma once

#include "backends/process/native/files/file.h"

hs_file *hs_builtin_open(int flags);
