/* SPDX-License-Identifier: Apache-2.0 */
/* A link: frames over a non-blocking socket, with bounded buffers.
 *
 * Callbacks come only from the event loop, never from inside a call to this module, and any of them may
 * free the link. An idle link holds no buffer. */
#pragma once

#include <ev.h>

#include "protocol/base/frame.h"

enum {
    /* A sender that can wait should do so once this much is unsent. */
    HS_LINK_CONGESTED_BYTES = 256 << 10,
    HS_LINK_BACKLOG_BYTES_MAX = 4 * HS_FRAME_BYTES_MAX,
};

typedef struct hs_link hs_link;

typedef struct hs_link_events {
    /* message is borrowed. */
    void (*message)(void *context, json_object *message);
    /* Optional. What had to wait has all been sent, or dropped because the peer is gone. */
    void (*drained)(void *context);
    /* Nothing more will be read. err is NULL if the peer closed between frames, and has the code -EBADMSG
     * or -EMSGSIZE after a bad frame. Sending still works. */
    void (*closed)(void *context, const hs_error *err);
} hs_link_events;

/* Takes fd, a stream socket. events must outlive the link. */
hs_link *hs_link_new(struct ev_loop *loop, int fd, const hs_link_events *events, void *context);

/* Closes the socket, dropping what is unsent. */
void hs_link_free(hs_link *link);

/* Sends message, which is borrowed, or queues what the socket will not take. -EMSGSIZE if it is too large,
 * -ENOBUFS if the peer is HS_LINK_BACKLOG_BYTES_MAX behind. A peer that is gone shows only as `closed`. */
int hs_link_send(hs_link *link, json_object *message, hs_error *err);

size_t hs_link_backlog(const hs_link *link);

static inline bool hs_link_congested(const hs_link *link) {
    return hs_link_backlog(link) >= HS_LINK_CONGESTED_BYTES;
}

/* While paused, neither `message` nor `closed` is called, and the peer's writes come to block. */
void hs_link_pause(hs_link *link, bool paused);
