/* SPDX-License-Identifier: Apache-2.0 */
/* The daemon's process, from taking its socket until it stops. */
#pragma once

#include "daemon/service/settings.h"
#include "protocol/control/places.h"

typedef struct hs_serve_options {
    hs_places places;
    const char *socket; /* where to listen, unless systemd passes a socket */
    hs_settings_source source;
    bool on_demand;     /* a client started it, as protocol/control/launch.c describes */
    char *spare_socket; /* if set, where to listen when another daemon has socket */
} hs_serve_options;

/* Returns the exit status, or a negative errno. */
int hs_serve(hs_serve_options *options, hs_error *err);
