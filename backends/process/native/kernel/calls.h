/* SPDX-License-Identifier: Apache-2.0 */
/* The system call handlers, declared from the table in calls.def. A handler returns what the kernel
 * would put in rax, or HS_BLOCKED or HS_INTERRUPTED. */
#pragma once

#include "backends/process/native/kernel/call.h"

#define EMULATED(number, name) long hs_sys_##name(hs_call *call);
#define ANSWERED(number, name, result)
#define REFUSED(number, name, result)
#define UNSUPPORTED(number, name)
#include "backends/process/native/kernel/calls.def"
#undef EMULATED
#undef ANSWERED
#undef REFUSED
#undef UNSUPPORTED
