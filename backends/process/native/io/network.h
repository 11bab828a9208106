/* SPDX-License-Identifier: Apache-2.0 */
/* What the rest of the engine needs from the simulated network. */
#pragma once

#include "protocol/base/value.h"

/* Adds "refused_connections" to a trial's detail. */
void hs_network_report(json_object *detail);
