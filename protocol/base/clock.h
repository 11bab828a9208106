/* SPDX-License-Identifier: Apache-2.0 */
/* The host's clocks. Nothing that decides a trial's course may read them. */
#pragma once

#include <stdint.h>

/* For deadlines and durations. */
uint64_t hs_clock_monotonic_ms(void);
uint64_t hs_clock_monotonic_ns(void);

/* Milliseconds since 1970, UTC, for records. */
uint64_t hs_clock_epoch_ms(void);
