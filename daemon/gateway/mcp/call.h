/* SPDX-License-Identifier: Apache-2.0 */
/* A tool's call: a chain of steps over the views. Each step ends with exactly one of hs_mcp_ask, hs_mcp_reply
 * and hs_mcp_refuse. */
#pragma once

#include "daemon/gateway/views/view.h"

typedef struct hs_mcp_call hs_mcp_call;

/* What differs between the transports, and what their calls share. */
typedef struct hs_mcp_server {
    struct ev_loop *loop;
    bool is_stdio;
    const char *config; /* the file of targets that is read afresh for each call, or NULL */

    /* Optional: views for one call, in place of `views`. */
    int (*open_views)(struct hs_mcp_server *server, bool needs_targets, hs_views **ret, hs_error *err);
    void (*close_views)(struct hs_mcp_server *server, hs_views *views);
    hs_views *views;

    hs_mcp_call **calls;              /* an array */
    struct hs_mcp_request **requests; /* an array of those that await a call */
} hs_mcp_server;

/* found is a view's reply, borrowed, and may be changed. */
typedef void hs_mcp_step(hs_mcp_call *call, json_object *found);

typedef struct hs_mcp_action {
    const char *view;             /* whose role it needs, and which it asks unless it has `start` */
    const hs_param *params;       /* NULL for the view's */
    uint64_t limit_max;           /* if it gives a page, which then shrinks until it fits */
    bool needs_targets;           /* so a bad file of targets is its concern */
    void (*start)(hs_mcp_call *); /* optional */
    hs_mcp_step *tell;            /* optional: what to do with the view's reply, other than send it */
} hs_mcp_action;

struct hs_mcp_call {
    hs_mcp_server *server;
    const hs_mcp_action *action;
    hs_caller caller;
    json_object *arguments; /* checked */
    json_object *kept;      /* for a step to leave to the next; put at the end */
    bool is_waiting;
    bool page_shrank;

    /* Set by a step that starts something which would outlive the call. If the call is cancelled, this runs
     * in place of the next step, and must end the call. found is NULL unless must_hear. */
    hs_mcp_step *undo;
    bool must_hear; /* the view's reply is needed to undo its work */

    ev_timer patience; /* for the steps' own use; stopped at the end */
    hs_views *views;
    hs_view_call *asked;
    hs_mcp_step *next;
    const hs_view_events *events; /* NULL once nobody listens */
    void *context;
};

const hs_view *hs_mcp_action_view(const hs_mcp_action *action);

/* An array that ends as a list of parameters does. The caller frees it. */
hs_param *hs_mcp_action_params(const hs_mcp_action *action);

/* -EACCES for too low a role, -EINVAL for bad arguments. */
int hs_mcp_action_check(const hs_mcp_action *action, const char *name, const hs_caller *caller,
                        json_object *arguments, hs_error *err);

/* arguments have passed the check, and are borrowed. events->done may be called from inside; until it is,
 * *ret is the call. */
void hs_mcp_call_start(hs_mcp_server *server, const hs_mcp_action *action, const hs_caller *caller,
                       json_object *arguments, const hs_view_events *events, void *context,
                       hs_mcp_call **ret);

/* Nothing more is heard of the call. A run that it started is cancelled too if stops_run. */
void hs_mcp_call_cancel(hs_mcp_call *call, bool stops_run);

/* Takes params. If the view refuses, so does the call. Gives up on a view that was asked before. */
void hs_mcp_ask(hs_mcp_call *call, const hs_view *view, json_object *params, hs_mcp_step *next);

/* Asks the action's view with the call's arguments, and goes on to its `tell`. */
void hs_mcp_ask_own_view(hs_mcp_call *call);

/* Cleans and bounds reply, which is borrowed, and sends it. */
void hs_mcp_reply(hs_mcp_call *call, json_object *reply);
/* For what is already safe, and of no use when cut. */
void hs_mcp_reply_whole(hs_mcp_call *call, json_object *reply);
void hs_mcp_refuse(hs_mcp_call *call, int code, const char *message);

/* Counts the call as one that waits for a job. If its caller has too many, refuses it and returns false. */
bool hs_mcp_may_wait(hs_mcp_call *call);
