/* SPDX-License-Identifier: Apache-2.0 */
/* Starts the runner, in new namespaces or without them. */
#pragma once

#include <sys/types.h>

#include "daemon/supervisor/keeper/view.h"
#include "protocol/base/error.h"

typedef struct hs_launch {
    const hs_view *view; /* NULL for no namespaces */
    const char *staging; /* see hs_mounts_begin */
    uint64_t scratch_bytes;
    bool for_hermit;
    const char *cwd;
    int cgroup; /* a folder to start in, or -1 */
    int host;   /* these two become HS_RUNNER_FD_HOST and HS_RUNNER_FD_CACHE */
    int cache;
} hs_launch;

/* Returns once the runner has been executed. -EOPNOTSUPP means that the host refuses the namespaces; any
 * other failure is no reason to go on without them. The runner dies with the caller. */
int hs_launch_runner(const hs_launch *launch, pid_t *ret, hs_error *err);
