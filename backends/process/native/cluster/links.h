/* SPDX-License-Identifier: Apache-2.0 */
/* The network between a cluster's machines, as the faults of the moment leave it. */
#pragma once

#include "backends/process/native/kernel/machine.h"

/* NULL if no machine has this address. */
hs_machine *hs_machine_at(const struct in6_addr *ip);

/* Whether a packet that arrives now gets through. */
bool hs_link_is_open(const hs_machine *from, const hs_machine *to);

/* How long a packet that leaves now takes. With no jitter, packets keep their order. */
uint64_t hs_link_latency_ns(const hs_machine *from, const hs_machine *to, hs_rng *jitter);

/* Whether a fault of this kind, on either machine, strikes this packet or read. If so it is counted, and
 * *ret_draw is a random number. */
bool hs_link_strikes(hs_fault_kind kind, const hs_machine *from, const hs_machine *to, uint64_t *ret_draw);
