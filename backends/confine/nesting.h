/* SPDX-License-Identifier: Apache-2.0 */
/* What a child must give up before it may make namespaces and mounts of its own, as Hermit does. Such a
 * child can always mount a writable /proc and /sys, and cannot have Landlock, which forbids mounting. */
#pragma once

#include "protocol/base/error.h"

/* Call it in the job's namespaces, with the coordinator's capabilities, which it keeps. */
int hs_nesting_make_safe(hs_error *err);
