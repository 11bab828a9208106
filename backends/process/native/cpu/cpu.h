/* SPDX-License-Identifier: Apache-2.0 */
/* Runs a guest thread's instructions until something needs the engine. */
#pragma once

#include "backends/process/native/cpu/stop.h"

/* -EOPNOTSUPP if this host cannot run the engine. */
int hs_cpu_init(hs_error *err);

/* Runs from rip, for at most ticks. With past_point, the first instruction's tick and point have
 * already been counted. */
hs_stop hs_cpu_run(hs_registers *registers, hs_counter *counters, uint64_t ticks, bool past_point);

/* Goes on from a point, with the ticks that were left, as if there had been no stop. */
hs_stop hs_cpu_resume(hs_registers *registers, const hs_stop *point);

uint64_t hs_cpu_ticks_left(void);

/* Where an access would go with these registers. */
uint64_t hs_cpu_address(const hs_registers *registers, const hs_access *access);
