/* SPDX-License-Identifier: Apache-2.0 */
/* Runs the declared actors on UDP sockets, real timers and files. */
#pragma once

#include "backends/sim/actor/spawn/addresses.h"

typedef struct hs_udp_options {
    hs_addresses addresses;
    bool is_here[HS_ACTORS_MAX]; /* the others run in other processes */
    const char *storage_dir;     /* may be NULL */
    bool trace;
} hs_udp_options;

/* Returns only with an error. */
int hs_udp_run(hs_udp_options *options, hs_error *err);
