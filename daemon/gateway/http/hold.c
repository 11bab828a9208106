/* SPDX-License-Identifier: Apache-2.0 */
/* Watches an exchange that a handler holds, since libmicrohttpd does not watch a suspended connection: its
 * client may leave, its stream may go quiet, and its token may be revoked. */
#include <poll.h>

#include "daemon/gateway/http/exchange.h"
#include "daemon/gateway/http/internal.h"

static const ev_tstamp CHECK_SECS = 1, HEARTBEAT_SECS = 15;

static void on_check(struct ev_loop *loop, ev_timer *timer, int events) {
    hs_exchange *exchange = HS_CONTAINER(timer, hs_exchange, check);
    if (poll(&(struct pollfd){hs_socket_of(exchange->connection), POLLRDHUP}, 1, 0) > 0)
        hs_exchange_drop(exchange);
    else if (exchange->heartbeat && ev_now(loop) - exchange->written_at >= HEARTBEAT_SECS)
        hs_exchange_write(exchange, exchange->heartbeat, exchange->heartbeat_size);
    hs_admit_refresh(exchange->http);
}

void hs_exchange_hold(hs_exchange *exchange, void (*gone)(void *context), void *context) {
    exchange->gone = gone;
    exchange->context = context;
    ev_timer_stop(exchange->http->loop, &exchange->check); /* one handler may pass it to another */
    ev_timer_init(&exchange->check, on_check, CHECK_SECS, CHECK_SECS);
    ev_timer_start(exchange->http->loop, &exchange->check);
}
