/* SPDX-License-Identifier: Apache-2.0 */
/* Where the rest of this installation is, found from the place of the running program. */
#pragma once

#include "config.h"
#include "protocol/base/error.h"

/* Sets *ret, which the caller frees, to PREFIX/folder/name, or PREFIX/folder if name is NULL.
 * folder is HS_BINDIR, HS_PKGLIBEXECDIR or HS_INCLUDEDIR. -ENOENT if this program is not installed. */
int hs_install_path(const char *folder, const char *name, char **ret, hs_error *err);
