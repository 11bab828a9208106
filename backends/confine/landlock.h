/* SPDX-License-Identifier: Apache-2.0 */
/* Landlock, which stands in for missing namespaces, and with them adds what a read-only mount lacks: it stops
 * writes to FIFOs. */
#pragma once

#include "backends/confine/terms.h"

/* Leaves this process the files that the terms name, and its scratch folder. */
int hs_landlock_restrict(const hs_terms *terms, const char *scratch, hs_error *err);
