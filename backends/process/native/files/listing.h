/* SPDX-License-Identifier: Apache-2.0 */
/* Open folders. */
#pragma once

#include "backends/process/native/files/tree.h"

hs_file *hs_listing_open(int flags);
