/* SPDX-License-Identifier: Apache-2.0 */
/* The params of a Hermit bundle, whose names and values are those of the Rust Hairspring. */
#pragma once

#include "backends/process/hermit/command.h"
#include "protocol/bundle/bundle.h"

/* Refuses a bundle that was recorded with other flags than target gives: its seed would mean another
 * schedule. The epoch is borrowed from the bundle, or left alone if that has none. */
int hs_hermit_params_check(const hs_bundle *bundle, const hs_target *target, hs_hermit_setting *setting,
                           hs_error *err);

/* Adds the params of the trial with this detail, which may be NULL, to facts. */
void hs_hermit_params_describe(const hs_target *target, hs_hermit_setting setting, json_object *detail,
                               json_object *facts);

/* Gives facts the form that they have in this bundle of the Rust Hairspring, so that they compare. */
void hs_hermit_params_imitate(const hs_bundle *bundle, const hs_job *job, const char *program,
                              json_object *facts);

/* Whether the violation with this detail has the kind, the property and the output hash that the bundle
 * records. */
bool hs_hermit_params_match(const hs_bundle *bundle, json_object *detail);
