/* SPDX-License-Identifier: Apache-2.0 */
/* The system's randomness. */
#include "protocol/base/entropy.h"

#include <sodium.h>

uint64_t hs_entropy_u64(void) {
    uint64_t number;
    randombytes_buf(&number, sizeof number);
    return number;
}
