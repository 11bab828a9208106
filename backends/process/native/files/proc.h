/* SPDX-License-Identifier: Apache-2.0 */
/* The children of /proc. */
#pragma once

#include "backends/process/native/files/builtin.h"

extern const hs_builtin hs_builtin_proc[];
