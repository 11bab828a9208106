/* SPDX-License-Identifier: Apache-2.0 */
/* A lease: a folder that lasts as long as a job, such as its cgroup. If the keeper is killed before it can
 * remove the folder, the next lease in the same place does so. */
#pragma once

#include "protocol/base/error.h"

typedef struct hs_lease {
    char *path; /* NULL for none */
    int fd;
    void (*remove)(const char *path);
} hs_lease;

int hs_lease_init(hs_lease *lease, const char *parent, void (*remove)(const char *path), hs_error *err);
void hs_lease_done(hs_lease *lease);
