/* SPDX-License-Identifier: Apache-2.0 */
/* Whether Hermit can run here, and how well. Hermit is only ever started in a confined child. */
#pragma once

#include "protocol/job/job.h"

/* These two give -EOPNOTSUPP with the reason. The first starts nothing; the second also runs a trivial
 * program under Hermit. */
int hs_hermit_check_installed(const hs_job *job, hs_error *err);
int hs_hermit_check_runs(const hs_job *job, hs_error *err);

/* In that child: whether it has what Hermit needs. */
int hs_hermit_check_child(hs_error *err);

/* Whether the kernel gives this user the hardware counters that Hermit preempts by. */
bool hs_hermit_has_counters(void);

/* The first line of `hermit --version`, which the caller frees, or NULL. */
char *hs_hermit_version(const hs_job *job);

void hs_hermit_check_host(const hs_job *job, json_object *checks);
