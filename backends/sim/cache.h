/* SPDX-License-Identifier: Apache-2.0 */
/* Compiled models, kept in a folder that only coordinators can reach. The cache only saves time, so
 * trouble with it is a miss and never an error. */
#pragma once

#include "protocol/base/hash.h"

enum {
    HS_CACHE_ENTRIES_MAX = 128,
    HS_CACHE_BYTES_MAX = 256 << 20,
};

/* The caller frees *ret. */
bool hs_cache_get(int folder, const hs_digest *key, char **ret, size_t *ret_size);

/* Makes room by removing the entries that were used longest ago. */
void hs_cache_put(int folder, const hs_digest *key, const char *bytes, size_t size);
