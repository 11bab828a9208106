/* SPDX-License-Identifier: Apache-2.0 */
/* Explains why a part has no legal order. */
#pragma once

#include "backends/history/rounds.h"

/* Writes the message and the explanation. */
void hs_explain(hs_checker *checker, const hs_task *task);
