/* SPDX-License-Identifier: Apache-2.0 */
/* SHA-256 as text, which names bundles and identifies programs and their inputs. */
#pragma once

#include "protocol/base/error.h"

typedef struct hs_digest {
    char hex[65];
} hs_digest;

hs_digest hs_digest_bytes(const void *bytes, size_t size);

/* Refuses anything but a regular file. */
int hs_digest_file(const char *path, hs_digest *ret, hs_error *err);
