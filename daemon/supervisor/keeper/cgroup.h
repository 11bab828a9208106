/* SPDX-License-Identifier: Apache-2.0 */
/* A job's cgroup. */
#pragma once

#include "protocol/base/error.h"

typedef struct hs_allowance {
    uint64_t memory_bytes;
    uint64_t tasks;
    double cpus; /* 0 for no limit */
} hs_allowance;

int hs_cgroup_limit(int cgroup, const hs_allowance *allowance, hs_error *err);

/* Kills what is in it, and removes it if that leaves it empty at once. */
void hs_cgroup_remove(const char *path);

/* A counter of a file such as memory.events, or 0. */
uint64_t hs_cgroup_count(int cgroup, const char *file, const char *key);
