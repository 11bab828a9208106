/* SPDX-License-Identifier: Apache-2.0 */
/* The one copy of stb_ds's functions. */
#define STB_DS_IMPLEMENTATION
#include "protocol/base/containers.h"
