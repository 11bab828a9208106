/* SPDX-License-Identifier: Apache-2.0 */
/* Names a source file from the project, where a compiler knew it by way of a symbolic link. */
#pragma once

#include "backends/search/run.h"

/* Renames the places of an explained trial, and quotes the lines that its executor could not find. */
void hs_respell_trial(hs_run *run, hs_trial_result *result);

/* Renames the places of the outcome's properties. */
void hs_respell_properties(hs_run *run);
