/* SPDX-License-Identifier: Apache-2.0 */
/* `hairspringctl spawn`: the one use of the runner with no daemon and no sandbox. */
#pragma once

#include "protocol/base/error.h"

/* order is JSON, with a "job", an "addr", and optionally "actors", "storage_dir" and "trace".
 * Returns only with an error. */
int hs_spawn(const char *order, hs_error *err);
