/* SPDX-License-Identifier: Apache-2.0 */
/* The executor: it runs Hermit once, and reports. */
#pragma once

#include "protocol/job/job.h"

void hs_hermit_serve(const hs_job *job, const char *epoch);
