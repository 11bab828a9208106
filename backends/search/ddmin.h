/* SPDX-License-Identifier: Apache-2.0 */
/* Delta debugging on a list of choices. It knows nothing of trials. */
#pragma once

#include "protocol/base/macro.h"
#include "protocol/job/choice.h"

typedef enum hs_attempt {
    HS_ATTEMPT_FAILS, /* in the same way */
    HS_ATTEMPT_DIFFERS,
    HS_ATTEMPT_GIVE_UP,
} hs_attempt;

/* With HS_ATTEMPT_FAILS, sets *ret_taken to a borrowed array of the choices that were really taken. */
typedef hs_attempt (*hs_attempt_fn)(void *context, const hs_choice *candidate, const hs_choice **ret_taken);

/* Shortens the array *path until removing any one choice no longer fails. False if attempt gave up. */
bool hs_ddmin(hs_choice **path, hs_attempt_fn attempt, void *context);
