/* SPDX-License-Identifier: Apache-2.0 */
/* A pid and a mount namespace for each child, inside the job's. */
#pragma once

#include <sys/types.h>

#include "backends/confine/terms.h"

/* Pid 1 of a child's namespace. The child cannot be that itself: pid 1 is deaf to its own abort(). */
typedef struct hs_init {
    pid_t pid;
    char *stack;
} hs_init;

/* fork(), into a new pid namespace whose init is set up too. Returns a negative errno on failure. */
pid_t hs_namespaces_fork(hs_init *init);

/* Kills everything in the namespace. Reap the child first. */
void hs_init_done(hs_init *init);

/* In the child: a /proc that shows only its own processes. nests is for a child that makes
 * namespaces of its own, and has been through hs_nesting_make_safe. */
int hs_namespaces_mount_proc(bool nests, hs_error *err);

/* Then an empty scratch folder of its own, which also holds its /tmp and /dev/shm. */
int hs_namespaces_mount_scratch(const hs_terms *terms, bool nests, hs_error *err);
