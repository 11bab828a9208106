/* SPDX-License-Identifier: Apache-2.0 */
/* Counts what a job's executors use, from /proc. Each executor and its descendants are one process group. */
#pragma once

#include <sys/types.h>

#include "protocol/base/macro.h"

typedef struct hs_group {
    pid_t id;
    pid_t *members; /* an array */
    uint64_t tasks;
    uint64_t memory_bytes; /* at first the sum of resident sizes, in which a shared page counts many times */
} hs_group;

/* An array of the groups below this process, but for its own, which the coordinator is in. */
hs_group *hs_census_take(void);
void hs_census_free(hs_group *groups);
HS_DEFINE_CLEANUP(hs_group *, hs_census_free)

/* The bytes in the memory files that a group holds open. No resident size need include them. */
uint64_t hs_group_file_bytes(const hs_group *group);

/* The group's true share of memory, given those bytes. This walks page tables, so it is slow. */
uint64_t hs_group_measure(const hs_group *group, uint64_t file_bytes);
