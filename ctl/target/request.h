/* SPDX-License-Identifier: Apache-2.0 */
/* From the command line to requests. A request is the params of a method that runs a job: a target,
 * with every option that bears on it applied and checked. The caller puts it. */
#pragma once

#include "ctl/session/session.h"

/* The targets that have names, as the result of targets.list: the config file's, or under --system
 * without --config the service's. */
int hs_request_list_targets(hs_session *session, json_object **ret, hs_error *err);

/* definition is borrowed, and changed. */
int hs_request_for_definition(const hs_session *session, json_object *definition, json_object **ret,
                              hs_error *err);

/* For the configured target that a bundle names. */
int hs_request_for_name(const hs_session *session, const char *name, json_object **ret, hs_error *err);

/* For the fixed version of the target that failing asks for: a name, a model's file, or a program that takes
 * the place of that target's own. */
int hs_request_for_control(const hs_session *session, const char *operand, json_object *failing,
                           json_object **ret, hs_error *err);

/* A JSON array of requests: for the command after --, or for each operand, or else for each configured
 * target. It is never empty. */
int hs_request_for_arguments(hs_session *session, json_object **ret, hs_error *err);

/* For the one operand of a command that runs it here, and so needs the definition of a model. */
int hs_request_for_own_model(hs_session *session, json_object **ret, hs_error *err);

const char *hs_request_name(json_object *request);

/* The command that tests the same target under the native engine, if outcome is a failure that Hermit
 * found, and otherwise NULL. The caller frees it. */
char *hs_request_native_hint(const hs_session *session, json_object *request, json_object *outcome);

/* The command that runs one seed of a sweep alone, if outcome is a sweep with a failure, and otherwise NULL.
 * The caller frees it. */
char *hs_request_seed_hint(const hs_session *session, json_object *request, json_object *outcome);
