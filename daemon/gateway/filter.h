/* SPDX-License-Identifier: Apache-2.0 */
/* The gateway's seccomp filter. */
#pragma once

#include "protocol/base/error.h"

/* From here on the process can serve the sockets that it has, and can open no file, make no connection and
 * start no program. So whoever took it over would still lack the adhoc right. */
int hs_gateway_confine(hs_error *err);
