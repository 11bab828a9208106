/* SPDX-License-Identifier: Apache-2.0 */
/* The mask that ppoll and its kin wait with. */
#pragma once

#include "backends/process/native/kernel/call.h"

/* Applies the guest's mask at address, if that is not 0, until the call is over
 * and any handler has been entered. Call it on every attempt. 0, -EINVAL or -EFAULT. */
int hs_signal_mask_call(hs_call *call, uint64_t address, uint64_t size);
