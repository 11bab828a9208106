/* SPDX-License-Identifier: Apache-2.0 */
/* The rules for the gateway's tokens, which the daemon and its clients share. */
#pragma once

#include "protocol/base/error.h"

enum {
    HS_TOKEN_LENGTH_MIN = 16,
    HS_TOKEN_LABEL_LENGTH_MAX = 64,
};

int hs_token_check_label(const char *label, hs_error *err);
