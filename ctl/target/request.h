/* SPDX-License-Identifier: Apache-2.0 */
/* From the command line to requests. A request is the params of a method that runs a job: a target,
 * with every option that bears on it applied and checked. The caller puts it. */
#pragma once

#include "ctl/session/session.h"
#include "protocol/config/config.h"

/* --config, which must exist if it was given. */
int hs_request_load_config(const hs_session *session, hs_config **ret, hs_error *err);

/* Whether names mean the system service's targets, and not those of a config file. */
bool hs_request_uses_service(const hs_session *session);

/* definition is borrowed, and changed. */
int hs_request_for_definition(const hs_session *session, json_object *definition, json_object **ret,
                              hs_error *err);
int hs_request_for_name(const hs_session *session, const char *name, json_object **ret, hs_error *err);

/* A JSON array of requests: for the command after --, or for each operand, or else for each configured
 * target. It is never empty. */
int hs_request_for_arguments(hs_session *session, json_object **ret, hs_error *err);

const char *hs_request_name(json_object *request);
