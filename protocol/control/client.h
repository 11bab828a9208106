/* SPDX-License-Identifier: Apache-2.0 */
/* A blocking client of the control protocol, which finds the caller's daemon or starts one. */
#pragma once

#include <signal.h>

#include "protocol/control/method.h"

typedef struct hs_client hs_client;

typedef struct hs_client_options {
    bool system;    /* the system service, which is never started from here */
    const char *db; /* a store other than the default, which has a daemon of its own */
    bool no_start;  /* fail with -ESRCH if no daemon is running, and take one of any build */
    bool drop_adhoc;
    json_object *project; /* for `hello`; borrowed, and may be NULL */
} hs_client_options;

/* Connects, checks who is listening, and says hello. */
int hs_client_open(const hs_client_options *options, hs_client **ret, hs_error *err);

/* Takes fd, which already leads to a daemon, and says hello. name stands for it in messages. */
int hs_client_adopt(int fd, const char *name, const hs_client_options *options, hs_client **ret,
                    hs_error *err);

/* Closing the connection cancels its jobs, but for detached runs. */
void hs_client_free(hs_client *client);
HS_DEFINE_CLEANUP(hs_client *, hs_client_free)

/* Gives up the connection, for a caller with an event loop. The client can then only be freed. */
int hs_client_take_socket(hs_client *client);

/* The result of `hello`, borrowed. */
json_object *hs_client_hello(const hs_client *client);

typedef struct hs_call {
    hs_method_id method;
    json_object *params; /* borrowed; may be NULL */

    /* Optional. data is borrowed. */
    void (*on_event)(void *context, const char *event, json_object *data);
    void *context;

    /* Optional: a count that the caller's signal handler raises. At 1 the daemon is asked to cancel, and
     * the call goes on to its result, normally an outcome with the status `cancelled`. At 2 the call
     * gives up with -EINTR. */
    const volatile sig_atomic_t *interrupts;

    /* Optional, and only with interrupts: a descriptor whose bytes go to the job by call.input, until its
     * end. It may be -1 at first, and be set by on_event. */
    const int *input_fd;
} hs_call;

/* Sets *ret, which the caller puts, to the result. The daemon's refusals have the codes of method.h;
 * -ECONNRESET means that it went away, and -ERESTART that the call should be made again on a new connection.
 */
int hs_client_call(hs_client *client, const hs_call *call, json_object **ret, hs_error *err);

/* Cancels the daemon's jobs, stops it, and returns once its process has exited. */
int hs_client_shutdown(hs_client *client, hs_error *err);
