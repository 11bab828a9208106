/* SPDX-License-Identifier: Apache-2.0 */
/* The cgroup v2 subtree that the daemon was given, if it was given one. */
#pragma once

#include "protocol/base/error.h"

/* Moves this process to a leaf and turns the controllers on. *ret, which the caller frees, is the folder to
 * make jobs' cgroups in. On failure err says why there is none. */
int hs_delegation_claim(char **ret, hs_error *err);
