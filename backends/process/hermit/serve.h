/* SPDX-License-Identifier: Apache-2.0 */
/* The executor: it runs Hermit once, and reports. */
#pragma once

#include "backends/process/hermit/command.h"

void hs_hermit_serve(const hs_job *job, hs_hermit_setting setting);
