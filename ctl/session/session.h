/* SPDX-License-Identifier: Apache-2.0 */
/* What one invocation has to work with: its arguments, its output, its project and its daemon. */
#pragma once

#include "ctl/cli/args.h"
#include "ctl/report/outcome.h"
#include "ctl/session/debugger.h"
#include "ctl/session/reports.h"
#include "protocol/control/client.h"

typedef struct hs_session {
    hs_args args;
    hs_printer out; /* results */
    hs_printer log; /* errors, progress and questions */
    char *project;  /* the current directory */
    hs_client *client;
    hs_debugger *debugger; /* NULL unless a replay asks for one */
    hs_reports *reports;   /* NULL unless the command has --format; it is told of jobs' events */
    bool stored_a_run;
} hs_session;

/* From here on, Ctrl-C cancels a job if one is running, and otherwise exits with 130. */
void hs_session_init(hs_session *session);
void hs_session_done(hs_session *session);
bool hs_session_interrupted(void);

/* Whether standard output is for people. */
bool hs_session_prints_text(const hs_session *session);

/* What to call a daemon that has targets of its own; NULL for the caller's. */
const char *hs_session_service(const hs_session *session);

/* False if a daemon would have to make the store. */
bool hs_session_has_store(const hs_session *session);

/* Finds the project, once the arguments are parsed. */
int hs_session_enter(hs_session *session, hs_error *err);

/* Connects to a daemon only if one is running. Returns 1 if so, and 0 if not. */
int hs_session_attach(hs_session *session, hs_error *err);

/* These start the daemon if need be. params is borrowed; the caller puts *ret. */
int hs_session_call(hs_session *session, hs_method_id method, json_object *params, json_object **ret,
                    hs_error *err);

/* For a call with events, which Ctrl-C cancels. The event `restarting`, with no data, says that it is about
 * to be made again, to a new daemon. */
int hs_session_stream(hs_session *session, hs_call call, json_object **ret, hs_error *err);

/* For a method with one text parameter. */
int hs_session_fetch(hs_session *session, hs_method_id method, const char *key, const char *value,
                     json_object **ret, hs_error *err);

/* For a method that runs a job: adds the caller's Hermit to params, shows the job's progress and passes
 * its output through. */
int hs_session_run(hs_session *session, hs_method_id method, json_object *params, json_object **ret,
                   hs_error *err);

/* False for an error or a cancellation, which it then reports on standard error. */
bool hs_session_has_verdict(hs_session *session, json_object *outcome);

/* As hs_session_run, for a job that is not stored, whose result is its outcome alone. Returns the exit code;
 * for an error or a cancellation, which it has then reported, *ret stays NULL. */
int hs_session_judge(hs_session *session, hs_method_id method, json_object *params, json_object **ret,
                     hs_error *err);

/* The hairspringctl command that reaches this store and config again, shell-quoted. operand may be NULL.
 * The caller frees it. */
char *hs_session_hint(const hs_session *session, const char *command, const char *operand);
