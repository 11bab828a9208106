/* SPDX-License-Identifier: Apache-2.0 */
/* The listening socket, and the list of connections. */
#include "daemon/control/server.h"

#include <string.h>
#include <sys/socket.h>

#include "daemon/control/connection.h"
#include "daemon/log/log.h"
#include "protocol/base/containers.h"
#include "protocol/base/fd.h"

static const ev_tstamp ACCEPT_RETRY_SECS = 0.1;

struct hs_server {
    struct ev_loop *loop;
    hs_service *service;
    int listen_fd;
    bool is_failing; /* to accept, which the log has been told */
    ev_io listener;
    ev_timer retry_timer;
    hs_connection **connections; /* an array */
};

static void on_ended(void *context, hs_connection *connection) {
    hs_server *server = context;
    HS_REMOVE(server->connections, connection);
    hs_connection_free(connection);
}

/* The socket stays readable, so the loop would spin. Clients wait in its backlog meanwhile. */
static void rest(hs_server *server, int error) {
    if (!server->is_failing)
        hs_log(LOG_ERR, NULL, "the daemon cannot take another client: %s", strerror(error));
    server->is_failing = true;
    ev_io_stop(server->loop, &server->listener);
    ev_timer_again(server->loop, &server->retry_timer);
}

static void on_retry(struct ev_loop *loop, ev_timer *timer, int events) {
    hs_server *server = timer->data;
    ev_timer_stop(loop, timer);
    ev_io_start(loop, &server->listener);
}

static void add_connection(hs_server *server, int fd, const hs_rights *rights) {
    hs_connection *connection =
        hs_connection_new(server->loop, fd, server->service, rights, on_ended, server);
    if (connection)
        arrput(server->connections, connection);
}

void hs_server_adopt(hs_server *server, int fd, hs_rights rights) {
    add_connection(server, fd, &rights);
}

static void on_client(struct ev_loop *loop, ev_io *listener, int events) {
    hs_server *server = listener->data;
    int fd = accept4(server->listen_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0) {
        server->is_failing = false;
        add_connection(server, fd, NULL);
    } else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        rest(server, errno);
    }
}

hs_server *hs_server_new(struct ev_loop *loop, int listen_fd, hs_service *service) {
    hs_server *server = HS_NEW(hs_server);
    *server = (hs_server){.loop = loop, .service = service, .listen_fd = listen_fd};
    ev_io_init(&server->listener, on_client, listen_fd, EV_READ);
    ev_timer_init(&server->retry_timer, on_retry, 0, ACCEPT_RETRY_SECS);
    server->listener.data = server->retry_timer.data = server;
    ev_io_start(loop, &server->listener);
    return server;
}

void hs_server_stop_listening(hs_server *server) {
    ev_io_stop(server->loop, &server->listener);
    ev_timer_stop(server->loop, &server->retry_timer);
    hs_closep(&server->listen_fd);
}

void hs_server_free(hs_server *server) {
    if (!server)
        return;
    hs_server_stop_listening(server);
    /* A call that is on its way will never be read, and its client could not tell that from a crash. */
    hs_error reason;
    bool is_restarting = hs_service_check_open(server->service, &reason) == -ERESTART;
    HS_FOREACH(connection, server->connections) {
        if (is_restarting)
            hs_connection_tell(*connection, &reason);
        hs_connection_hold_until_exit(*connection);
        hs_connection_wind_up(*connection);
    }
    while (arrlenu(server->connections) > 0)
        ev_run(server->loop, EVRUN_ONCE);
    arrfree(server->connections);
    free(server);
}
