/* SPDX-License-Identifier: Apache-2.0 */
/* Closing a socket with a body still arriving resets it, and a client that is sending then never reads why it
 * was refused. So the rest is thrown away for a moment first. */
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/gateway/http/internal.h"
#include "protocol/base/containers.h"

static const ev_tstamp LINGER_SECS = 5;
enum {
    LINGERERS_MAX = 64
};

typedef struct hs_lingerer {
    hs_http *http;
    ev_io input;
    ev_timer deadline;
} lingerer;

static void let_go(lingerer *self) {
    hs_http *http = self->http;
    HS_REMOVE(http->lingerers, self);
    ev_io_stop(http->loop, &self->input);
    ev_timer_stop(http->loop, &self->deadline);
    (void)close(self->input.fd);
    free(self);
}

static void on_input(struct ev_loop *loop, ev_io *watcher, int events) {
    static char bin[64 << 10];
    ssize_t size = recv(watcher->fd, bin, sizeof bin, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN))
        let_go(HS_CONTAINER(watcher, lingerer, input));
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events) {
    let_go(HS_CONTAINER(timer, lingerer, deadline));
}

void hs_linger(hs_http *http, int fd) {
    if (arrlenu(http->lingerers) == LINGERERS_MAX)
        let_go(http->lingerers[0]);
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return;
    (void)shutdown(copy, SHUT_WR);
    lingerer *self = HS_NEW(lingerer);
    self->http = http;
    ev_io_init(&self->input, on_input, copy, EV_READ);
    ev_timer_init(&self->deadline, on_deadline, LINGER_SECS, 0);
    ev_io_start(http->loop, &self->input);
    ev_timer_start(http->loop, &self->deadline);
    arrput(http->lingerers, self);
}

void hs_linger_done(hs_http *http) {
    while (arrlenu(http->lingerers) > 0)
        let_go(http->lingerers[0]);
    arrfree(http->lingerers);
}
