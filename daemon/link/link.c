/* SPDX-License-Identifier: Apache-2.0 */
/* Frames over a non-blocking socket. */
#include "daemon/link/link.h"

#include <sys/socket.h>
#include <unistd.h>

#include "protocol/base/containers.h"

/* One read a turn of the loop, so that a flooding peer starves no other. */
enum {
    READ_BYTES = 64 << 10
};

/* A queue of bytes, of which those before start are done with. */
typedef struct buffer {
    uint8_t *bytes;
    size_t start;
} buffer;

struct hs_link {
    struct ev_loop *loop;
    const hs_link_events *events;
    void *context;
    ev_io reader;
    ev_io writer;
    buffer input;
    buffer output;
    bool paused;
    bool closed;
    bool *freed; /* while messages are being delivered, where to say that a callback freed the link */
};

static size_t buffer_size(const buffer *queue) {
    return arrlenu(queue->bytes) - queue->start;
}

/* Bytes move down only when half are done with, which keeps the cost linear. */
static void buffer_consume(buffer *queue, size_t size) {
    queue->start += size;
    if (buffer_size(queue) == 0) {
        arrfree(queue->bytes);
        queue->start = 0;
    } else if (queue->start > buffer_size(queue)) {
        arrdeln(queue->bytes, 0, queue->start);
        queue->start = 0;
    }
}

static void stop_reading(hs_link *link, const hs_error *err) {
    link->closed = true;
    ev_io_stop(link->loop, &link->reader);
    link->events->closed(link->context, err);
}

/* Hands over the whole frames that have arrived. Returns whether to read more. */
static bool deliver(hs_link *link) {
    while (!link->paused && buffer_size(&link->input) > 0) {
        HS_AUTO_VALUE json_object *message = NULL;
        hs_error err;
        buffer *input = &link->input;
        int taken = hs_frame_decode(input->bytes + input->start, buffer_size(input), &message, &err);
        if (taken == 0)
            break;
        if (taken < 0) {
            stop_reading(link, &err);
            return false;
        }
        buffer_consume(input, (size_t)taken);

        bool freed = false;
        link->freed = &freed;
        link->events->message(link->context, message);
        if (freed)
            return false;
        link->freed = NULL;
    }
    return !link->paused;
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events) {
    hs_link *link = watcher->data;
    if (!deliver(link))
        return;

    uint8_t bytes[READ_BYTES];
    ssize_t got = recv(watcher->fd, bytes, sizeof bytes, MSG_DONTWAIT);
    hs_error err;
    if (got > 0) {
        HS_APPEND(link->input.bytes, bytes, (size_t)got);
        (void)deliver(link);
    } else if (got == 0 || errno == ECONNRESET) { /* a reset is a close with our last frame unread */
        (void)hs_error_say(&err, -ECONNRESET, "the connection closed inside a frame");
        stop_reading(link, buffer_size(&link->input) > 0 ? &err : NULL);
    } else if (errno != EAGAIN && errno != EINTR) {
        (void)hs_error_set(&err, -errno, "receive a frame");
        stop_reading(link, &err);
    }
}

static void flush(hs_link *link) {
    buffer *output = &link->output;
    size_t size = buffer_size(output);
    ssize_t sent = send(link->writer.fd, output->bytes + output->start, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0)
        buffer_consume(output, (size_t)sent);
    else if (errno != EAGAIN && errno != EINTR)
        buffer_consume(output, size);
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events) {
    hs_link *link = watcher->data;
    flush(link);
    if (hs_link_backlog(link) > 0)
        return;
    ev_io_stop(loop, watcher);
    if (link->events->drained)
        link->events->drained(link->context);
}

hs_link *hs_link_new(struct ev_loop *loop, int fd, const hs_link_events *events, void *context) {
    hs_link *link = HS_NEW(hs_link);
    *link = (hs_link){.loop = loop, .events = events, .context = context};
    ev_io_init(&link->reader, on_readable, fd, EV_READ);
    ev_io_init(&link->writer, on_writable, fd, EV_WRITE);
    link->reader.data = link->writer.data = link;
    ev_io_start(loop, &link->reader);
    return link;
}

void hs_link_free(hs_link *link) {
    if (!link)
        return;
    if (link->freed)
        *link->freed = true;
    ev_io_stop(link->loop, &link->reader);
    ev_io_stop(link->loop, &link->writer);
    (void)close(link->reader.fd);
    arrfree(link->input.bytes);
    arrfree(link->output.bytes);
    free(link);
}

int hs_link_send(hs_link *link, json_object *message, hs_error *err) {
    if (hs_link_backlog(link) >= HS_LINK_BACKLOG_BYTES_MAX)
        return hs_error_say(err, -ENOBUFS, "the peer is %zu bytes behind", hs_link_backlog(link));
    int r = hs_frame_encode(message, &link->output.bytes, err);
    if (r < 0 || ev_is_active(&link->writer))
        return r;
    flush(link);
    if (hs_link_backlog(link) > 0)
        ev_io_start(link->loop, &link->writer);
    return 0;
}

size_t hs_link_backlog(const hs_link *link) {
    return buffer_size(&link->output);
}

void hs_link_pause(hs_link *link, bool paused) {
    if (link->closed || link->paused == paused)
        return;
    link->paused = paused;
    if (paused) {
        ev_io_stop(link->loop, &link->reader);
    } else {
        ev_io_start(link->loop, &link->reader);
        ev_feed_event(link->loop, &link->reader, EV_READ); /* for frames that were already read */
    }
}
