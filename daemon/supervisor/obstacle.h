/* SPDX-License-Identifier: Apache-2.0 */
/* Says what keeps the system service from a file that the person who named it can see. */
#pragma once

#include "protocol/base/error.h"

/* Fails if an option of the unit or a permission denies access(path, mode). Any other fault, such as a file
 * that simply is not there, is left for whoever opens it to report. path is absolute. */
int hs_obstacle_check(const char *path, int mode, hs_error *err);
