/* SPDX-License-Identifier: Apache-2.0 */
/* A machine's randomness. */
#include "backends/process/native/kernel/machine.h"

/* Keeps the guest's stream apart from any other that is seeded with the same number. */
#define DATA_STREAM UINT64_C(0x64617461)

void hs_machine_seed(uint64_t seed) {
    hs_here()->data_rng.state = hs_fold(hs_here()->data_rng.state ^ DATA_STREAM, seed);
}

void hs_machine_random(void *bytes, size_t size) {
    for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        uint64_t word = hs_rng_next(&hs_here()->data_rng);
        memcpy((uint8_t *)bytes + offset, &word, HS_MIN(sizeof word, size - offset));
    }
}
