/* SPDX-License-Identifier: Apache-2.0 */
/* hairspring-mcp, which `hairspringctl mcp` becomes: MCP on standard input and output, a message a line.
 *
 * At the end of the input it still answers what was asked, so that it works in a pipeline. A signal, or
 * output that nobody reads, cancels that instead. */
#include <ctype.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "daemon/gateway/mcp/local.h"
#include "daemon/gateway/mcp/rpc.h"
#include "protocol/base/containers.h"
#include "protocol/base/fd.h"
#include "protocol/base/json_text.h"
#include "protocol/base/text.h"

enum {
    READ_BYTES = 16 << 10,
    CALLS_MAX = 64, /* each has a connection to the daemon; more than may wait for jobs */
    EXIT_ERROR = 2,
};
static const ev_tstamp LEAVE_SECS = 1.5, READER_CHECK_SECS = 0.25;

typedef struct transport {
    hs_mcp_local local;
    hs_mcp_revision revision;
    char *input;   /* an array: what has been read and not yet taken */
    bool skipping; /* the rest of a line that is too long */
    bool input_has_ended, must_stop;
    ev_io reader;
    ev_prepare before_wait;
    ev_signal signals[3];
    ev_timer reader_check, deadline;
} transport;

static void write_message(void *context, json_object *message) {
    transport *self = context;
    HS_AUTO_FREE char *text = hs_json_text(message, false), *line = hs_format("%s\n", text);
    if (!self->must_stop && hs_write_full(STDOUT_FILENO, line, strlen(line)) < 0)
        self->must_stop = true;
}

static void on_finish(void *context, unsigned status, json_object *reply) {
    if (reply)
        write_message(context, reply);
}

static void take_line(transport *self, const char *line, size_t size) {
    static const hs_mcp_events events = {write_message, on_finish};
    static const hs_caller caller = {HS_ROLE_RUN}; /* the daemon may allow less */
    while (size > 0 && isspace((unsigned char)line[size - 1]))
        size--;
    hs_mcp_origin origin = {&caller, .revision = &self->revision, .session = ""};
    if (size > 0)
        (void)hs_mcp_receive(&self->local.server, &origin, line, size, &events, self);
}

static bool has_room(const transport *self) {
    return arrlenu(self->local.server.calls) < CALLS_MAX;
}

static void take_lines(transport *self) {
    size_t start = 0, size = arrlenu(self->input);
    while (start < size && has_room(self)) {
        const char *line = self->input + start, *end = memchr(line, '\n', size - start);
        size_t length = end ? (size_t)(end - line) : size - start;
        if (length > HS_MCP_TEXT_BYTES_MAX && !self->skipping) {
            HS_AUTO_VALUE json_object *refusal = hs_mcp_new_refusal(
                NULL, hs_mcp_new_error(HS_MCP_INVALID_REQUEST, "a message may be %d bytes at most",
                                       HS_MCP_TEXT_BYTES_MAX));
            write_message(self, refusal);
            self->skipping = true;
        }
        if (!end && !self->skipping)
            break;
        if (!self->skipping)
            take_line(self, line, length);
        self->skipping = !end;
        start += length + (end != NULL);
    }
    if (start > 0)
        arrdeln(self->input, 0, start);
}

/* A client that dies may close our input some time before our output. */
static void on_reader_check(struct ev_loop *loop, ev_timer *timer, int events) {
    transport *self = HS_CONTAINER(timer, transport, reader_check);
    self->must_stop |= poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, 0) > 0;
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events) {
    transport *self = HS_CONTAINER(watcher, transport, reader);
    char bytes[READ_BYTES];
    ssize_t got = read(STDIN_FILENO, bytes, sizeof bytes);
    if (got > 0) {
        HS_APPEND(self->input, bytes, (size_t)got);
    } else if (got == 0 || (errno != EINTR && errno != EAGAIN)) {
        arrput(self->input, '\n');
        self->input_has_ended = true;
        ev_timer_start(loop, &self->reader_check);
    }
}

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events) {
    ((transport *)watcher->data)->must_stop = true;
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events) {
    ev_break(loop, EVBREAK_ALL);
}

/* Calls are started and cancelled only from here, never from inside one another's callbacks. */
static void before_wait(struct ev_loop *loop, ev_prepare *watcher, int events) {
    transport *self = HS_CONTAINER(watcher, transport, before_wait);
    hs_mcp_server *server = &self->local.server;
    if (!self->must_stop)
        take_lines(self);
    if (self->must_stop) {
        hs_mcp_cancel_all(server);
        ev_timer_start(loop, &self->deadline);
    }
    bool has_ended = self->must_stop || self->input_has_ended;
    (has_ended || !has_room(self) ? ev_io_stop : ev_io_start)(loop, &self->reader);
    if (has_ended && !server->calls)
        ev_break(loop, EVBREAK_ALL);
}

static void serve(transport *self, struct ev_loop *loop) {
    static const int signals[HS_COUNT(self->signals)] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < HS_COUNT(signals); i++) {
        ev_signal_init(&self->signals[i], on_signal, signals[i]);
        self->signals[i].data = self;
        ev_signal_start(loop, &self->signals[i]);
    }
    ev_io_init(&self->reader, on_readable, STDIN_FILENO, EV_READ);
    ev_timer_init(&self->reader_check, on_reader_check, 0, READER_CHECK_SECS);
    ev_timer_init(&self->deadline, on_deadline, LEAVE_SECS, 0);
    ev_prepare_init(&self->before_wait, before_wait);
    ev_prepare_start(loop, &self->before_wait);
    ev_run(loop, 0);
    arrfree(self->input);
}

/* Its one argument is the JSON of hs_mcp_local_init's options. */
int main(int argc, char **argv) {
    static transport self = {.revision = HS_MCP_2025_06_18};
    HS_AUTO_VALUE json_object *options = argc == 2 ? json_tokener_parse(argv[1]) : NULL;
    if (!hs_get_text(options, "project", NULL)) {
        (void)fputs("error: hairspring-mcp is started by `hairspringctl mcp`\n", stderr);
        return EXIT_ERROR;
    }
    (void)signal(SIGPIPE, SIG_IGN);
    /* poll, unlike epoll, takes a plain file as input. */
    struct ev_loop *loop = hs_allocated(ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV));
    hs_mcp_local_init(&self.local, loop, options);
    serve(&self, loop);
    return EXIT_SUCCESS;
}
