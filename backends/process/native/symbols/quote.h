/* SPDX-License-Identifier: Apache-2.0 */
/* The text of a source line. */
#pragma once

#include "backends/process/native/symbols/source.h"

/* Without its indentation. NULL if the file cannot be read, or was edited after module was built. A script
 * has no module. The caller frees it. */
char *hs_quote_line(const hs_module *module, const hs_place *place);
