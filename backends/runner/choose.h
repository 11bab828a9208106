/* SPDX-License-Identifier: Apache-2.0 */
/* Which backend runs a job. */
#pragma once

#include "backends/search/run.h"

/* Decides once for the whole job, and settles a process target's `backend` to the engine chosen. */
int hs_choose_backend(hs_run *run, hs_job *job, const hs_backend_ops **ret, hs_error *err);

/* Fills in the outcome of a host job with what each backend says of this host. */
void hs_check_backends(hs_run *run);
