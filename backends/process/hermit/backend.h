/* SPDX-License-Identifier: Apache-2.0 */
/* The Hermit engine, as the coordinator sees it: unmodified programs under an installed Hermit. */
#pragma once

#include "backends/search/backend.h"

extern const hs_backend_ops hs_hermit_backend;
