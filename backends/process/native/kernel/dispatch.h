/* SPDX-License-Identifier: Apache-2.0 */
/* Gives a system call to its handler, or the answer that the table has for it. */
#pragma once

#include "backends/process/native/kernel/call.h"

long hs_call_run(hs_call *call);
