/* SPDX-License-Identifier: Apache-2.0 */
/* A check's result as the report of docs/history.md. */
#pragma once

#include <hairspring/history.h>

#include "protocol/base/value.h"

json_object *hs_judge_report(json_object *rules, const hs_history *history, const hs_history_result *result);
