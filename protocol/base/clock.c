/* SPDX-License-Identifier: Apache-2.0 */
/* The host's clocks. */
#include "protocol/base/clock.h"

#include <time.h>

static uint64_t read_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t hs_clock_monotonic_ms(void) {
    return hs_clock_monotonic_ns() / 1000000;
}

uint64_t hs_clock_monotonic_ns(void) {
    return read_ns(CLOCK_MONOTONIC);
}

uint64_t hs_clock_epoch_ms(void) {
    return read_ns(CLOCK_REALTIME) / 1000000;
}
