/* SPDX-License-Identifier: Apache-2.0 */
/* Finds the files that assertions name, for the reports whose viewers open them. */
#pragma once

#include "protocol/base/value.h"

/* A copy of rows in which an assertion's file that does not exist is replaced by the one file below the
 * current folder whose path ends like it, if there is exactly one. */
json_object *hs_sources_resolve(json_object *rows);
