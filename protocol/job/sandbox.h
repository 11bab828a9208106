/* SPDX-License-Identifier: Apache-2.0 */
/* What the two layers of the sandbox, the keeper's and the coordinator's, agree on. */
#pragma once

#include <inttypes.h>

enum {
    HS_LANDLOCK_ABI_SIGNALS = 6 /* the first that confines signals; Linux 6.12 */
};

/* tmpfs options for a scratch folder, given its size in bytes. */
#define HS_SCRATCH_OPTIONS "mode=700,nr_inodes=16384,size=%" PRIu64
