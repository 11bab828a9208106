/* SPDX-License-Identifier: Apache-2.0 */
/* The top of the tree of built-in files. */
#pragma once

#include "backends/process/native/files/builtin.h"

extern const hs_builtin hs_builtin_root;
