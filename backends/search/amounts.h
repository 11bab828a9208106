/* SPDX-License-Identifier: Apache-2.0 */
/* Shrinks the amounts in a list of choices (choice.h), once none of them can be removed. */
#pragma once

#include "backends/search/ddmin.h"

/* Lowers each amount in the array *path while the failure stays. False if attempt gave up. */
bool hs_amounts_lower(hs_choice **path, hs_attempt_fn attempt, void *context);
