/* SPDX-License-Identifier: Apache-2.0 */
/* A connection stops reading calls while its client is behind with the answers, so a client that stalls
 * costs a bounded buffer and delays nobody. */
#include "daemon/control/connection.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/link/link.h"
#include "daemon/log/log.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

static const ev_tstamp WIND_UP_SECS = 1;

struct hs_connection {
    struct ev_loop *loop;
    int fd; /* the link's */
    hs_link *link;
    hs_session *session;
    ev_timer end_timer; /* the service is never made to lose a session in the middle of a call */
    bool ending;
    hs_connection_ended *ended;
    void *context;
};

static void on_end(struct ev_loop *loop, ev_timer *timer, int events) {
    hs_connection *connection = timer->data;
    connection->ended(connection->context, connection);
}

static void end_after(hs_connection *connection, ev_tstamp secs) {
    connection->ending = true;
    hs_link_pause(connection->link, true);
    ev_timer_stop(connection->loop, &connection->end_timer);
    ev_timer_set(&connection->end_timer, secs, 0);
    ev_timer_start(connection->loop, &connection->end_timer);
}

void hs_connection_wind_up(hs_connection *connection) {
    if (!connection->ending)
        end_after(connection, hs_link_backlog(connection->link) > 0 ? WIND_UP_SECS : 0);
}

static void pace(hs_connection *connection) {
    hs_link_pause(connection->link, connection->ending || hs_link_congested(connection->link) ||
                                        hs_session_is_saturated(connection->session));
}

static json_object *error_reply(const hs_error *err) {
    json_object *reply = hs_new_object(), *error = hs_set(reply, "error", hs_new_object());
    HS_AUTO_FREE char *message = hs_text_line(err->message);
    hs_set_text(error, "code", hs_error_word(err->code));
    hs_set_text(error, "message", message);
    hs_set(reply, "id", NULL);
    return reply;
}

/* Returns -EMSGSIZE if the reply cannot be a frame. Any other failure ends the connection. */
static int send_reply(hs_connection *connection, json_object *reply, hs_error *err) {
    int r = connection->ending ? 0 : hs_link_send(connection->link, reply, err);
    if (r == -ENOBUFS) {
        hs_log(LOG_WARNING, NULL, "dropping a client: %s", err->message);
        end_after(connection, 0);
    }
    pace(connection);
    return r;
}

static void send_event(void *context, uint64_t id, const char *event, json_object *data) {
    HS_AUTO_VALUE json_object *reply = hs_new_object();
    hs_set_u64(reply, "id", id);
    hs_set_text(reply, "event", event);
    hs_set(reply, "data", json_object_get(data));
    hs_error err;
    (void)send_reply(context, reply, &err);
}

static void send_answer(void *context, uint64_t id, json_object *result, const hs_error *failure) {
    HS_AUTO_VALUE json_object *reply = failure ? error_reply(failure) : hs_new_object();
    hs_set_u64(reply, "id", id);
    if (!failure)
        hs_set(reply, "result", json_object_get(result));
    hs_error err;
    if (send_reply(context, reply, &err) == -EMSGSIZE)
        send_answer(context, id, NULL, &err);
}

static bool is_congested(void *context) {
    const hs_connection *connection = context;
    return hs_link_congested(connection->link);
}

void hs_connection_tell(hs_connection *connection, const hs_error *reason) {
    HS_AUTO_VALUE json_object *reply = error_reply(reason);
    hs_error err;
    (void)send_reply(connection, reply, &err);
}

static void on_request(void *context, json_object *request) {
    hs_connection *connection = context;
    const char *method = hs_get_text(request, "method", NULL);
    json_object *number = hs_get(request, "id");
    uint64_t id;
    hs_error err;
    (void)hs_error_say(&err, -EINVAL, "a request needs an 'id' that is a whole number, and a 'method'");
    if (!json_object_is_type(number, json_type_int) || !hs_value_u64(number, &id))
        hs_connection_tell(connection, &err);
    else if (!method)
        send_answer(connection, id, NULL, &err);
    else
        hs_session_call(connection->session, id, method, hs_get(request, "params"));
    pace(connection);
}

static void on_drained(void *context) {
    hs_connection *connection = context;
    if (connection->ending) {
        end_after(connection, 0);
        return;
    }
    hs_session_drained(connection->session);
    pace(connection);
}

/* After a bad frame there is no telling where the next one starts. */
static void on_closed(void *context, const hs_error *err) {
    if (err && (err->code == -EBADMSG || err->code == -EMSGSIZE)) {
        hs_log(LOG_WARNING, NULL, "dropping a client: %s", err->message);
        hs_connection_tell(context, err);
    }
    hs_connection_wind_up(context);
}

/* From what the kernel recorded as the client connected, so it cannot be raced or forged. */
static int find_rights(int fd, const hs_settings *settings, hs_rights *ret, hs_error *err) {
    struct ucred peer;
    socklen_t bytes = 0;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ||
        (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &bytes) < 0 && errno != ERANGE))
        return hs_error_set(err, -errno, "identify the client");
    size_t count = 1 + bytes / sizeof(gid_t);
    HS_AUTO_FREE gid_t *groups = hs_alloc(count, sizeof(gid_t));
    groups[0] = peer.gid;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups + 1, &bytes) < 0)
        return hs_error_set(err, -errno, "find the client's groups");

    *ret = hs_settings_rights(settings, peer.uid, groups, count);
    if (ret->role != HS_ROLE_NONE)
        return 0;
    (void)hs_error_say(err, -EACCES, "uid %u is in no group that may use this daemon", peer.uid);
    hs_settings_advise_group(settings, HS_ROLE_RUN, err);
    return -EACCES;
}

void hs_connection_refuse(int fd, const hs_error *reason) {
    hs_log(LOG_WARNING, NULL, "refusing a client: %s", reason->message);
    HS_AUTO_VALUE json_object *reply = error_reply(reason);
    hs_error ignored;
    (void)hs_frame_send(fd, reply, &ignored); /* a new socket has room for it */
    (void)close(fd);
}

hs_connection *hs_connection_new(struct ev_loop *loop, int fd, hs_service *service,
                                 const hs_rights *given_rights, hs_connection_ended *ended, void *context) {
    static const hs_session_events session_events = {send_event, send_answer, is_congested};
    static const hs_link_events link_events = {on_request, on_drained, on_closed};

    HS_AUTO_FREE hs_connection *connection = HS_NEW(hs_connection);
    *connection = (hs_connection){.loop = loop, .fd = fd, .ended = ended, .context = context};
    hs_rights rights = given_rights ? *given_rights : (hs_rights){HS_ROLE_NONE};
    hs_error err;
    if ((!given_rights && find_rights(fd, hs_service_settings(service), &rights, &err) < 0) ||
        hs_session_new(service, rights, &session_events, connection, &connection->session, &err) < 0) {
        hs_connection_refuse(fd, &err);
        return NULL;
    }
    connection->link = hs_link_new(loop, fd, &link_events, connection);
    ev_init(&connection->end_timer, on_end);
    connection->end_timer.data = connection;
    return HS_TAKE(connection);
}

void hs_connection_free(hs_connection *connection) {
    connection->ending = true;
    hs_session_free(connection->session);
    ev_timer_stop(connection->loop, &connection->end_timer);
    hs_link_free(connection->link);
    free(connection);
}

void hs_connection_hold_until_exit(const hs_connection *connection) {
    (void)fcntl(connection->fd, F_DUPFD_CLOEXEC, 0);
}
