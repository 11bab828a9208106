/* SPDX-License-Identifier: Apache-2.0 */
/* Finds the caller's daemon, and makes calls.
 *
 * A daemon never exits for being idle once it has accepted a connection. So losing the connection before
 * `hello` is answered means only that it was on its way out, and the search starts again. */
#include "protocol/control/client.h"

#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/base/alloc.h"
#include "protocol/base/clock.h"
#include "protocol/base/fd.h"
#include "protocol/base/frame.h"
#include "protocol/base/install.h"
#include "protocol/base/path.h"
#include "protocol/base/text.h"
#include "protocol/control/endpoint.h"
#include "protocol/control/launch.h"

enum {
    OPEN_TIMEOUT_MS = 30000,
    RETRY_MS = 2,
    REBIND_TIMEOUT_MS = 3000,
    REBIND_RETRY_MS = 20,
    LAUNCHES_MAX = 5,
    INPUT_BYTES_MAX = 16 << 10,
};

struct hs_client {
    int fd;
    uint64_t last_id;
    json_object *hello;
};

void hs_client_free(hs_client *client) {
    if (!client)
        return;
    hs_closep(&client->fd);
    json_object_put(client->hello);
    free(client);
}

int hs_client_take_socket(hs_client *client) {
    return HS_TAKE_FD(client->fd);
}

json_object *hs_client_hello(const hs_client *client) {
    return client->hello;
}

static int went_away(hs_error *err) {
    return hs_error_say(err, -ECONNRESET, "the daemon went away before it answered");
}

static int send_request(hs_client *client, hs_method_id method, json_object *params, hs_error *err) {
    HS_AUTO_VALUE json_object *request = hs_new_object();
    hs_set_u64(request, "id", ++client->last_id);
    hs_set_text(request, "method", hs_methods[method].name);
    hs_set(request, "params", json_object_get(params));
    int r = hs_frame_send(client->fd, request, err);
    /* A daemon that turns a connection away says why first, so the reply is still worth reading. */
    return r == -EPIPE || r == -ECONNRESET ? 0 : r;
}

/* What a call has done so far while it waited. */
typedef struct waiting {
    const hs_call *call;
    uint64_t id;
    int interrupts_seen;
    bool input_has_ended;
} waiting;

typedef enum news {
    NEWS_FRAME,
    NEWS_INTERRUPT,
    NEWS_INPUT,
} news;

/* Signals are blocked between the look and the wait, so that none is missed. Input comes before frames, or
 * a job that keeps talking could never be told to stop. */
static news await_news(int fd, const waiting *self) {
    const hs_call *call = self->call;
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    struct pollfd watches[] = {
        {.fd = call->input_fd && !self->input_has_ended ? *call->input_fd : -1, .events = POLLIN},
        {.fd = fd, .events = POLLIN},
    };
    while (*call->interrupts == self->interrupts_seen &&
           ppoll(watches, HS_COUNT(watches), NULL, &before) < 0 && errno == EINTR)
        continue;
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (*call->interrupts != self->interrupts_seen)
        return NEWS_INTERRUPT;
    return watches[0].revents ? NEWS_INPUT : NEWS_FRAME;
}

static int pass_interrupt(hs_client *client, waiting *self, hs_error *err) {
    self->interrupts_seen = *self->call->interrupts;
    if (self->interrupts_seen > 1)
        return hs_error_say(err, -EINTR, "interrupted");
    HS_AUTO_VALUE json_object *params = hs_new_object();
    hs_set_u64(params, "id", self->id);
    return send_request(client, HS_METHOD_CALL_CANCEL, params, err);
}

static int pass_input(hs_client *client, waiting *self, hs_error *err) {
    char bytes[INPUT_BYTES_MAX];
    ssize_t got = TEMP_FAILURE_RETRY(read(*self->call->input_fd, bytes, sizeof bytes));
    self->input_has_ended = got <= 0;
    HS_AUTO_VALUE json_object *params = hs_new_object();
    hs_set_u64(params, "id", self->id);
    hs_set(params, "bytes", hs_new_bytes(bytes, (size_t)HS_MAX(got, 0)));
    return send_request(client, HS_METHOD_CALL_INPUT, params, err);
}

/* Waits for a frame while passing on interrupts and input. */
static int await_frame(hs_client *client, waiting *self, hs_error *err) {
    int r = 0;
    for (news got; r >= 0 && self->call->interrupts && (got = await_news(client->fd, self)) != NEWS_FRAME;)
        r = got == NEWS_INTERRUPT ? pass_interrupt(client, self, err) : pass_input(client, self, err);
    return r;
}

static int read_answer(json_object *reply, json_object **ret, hs_error *err) {
    json_object *error = hs_get(reply, "error");
    if (error)
        return hs_error_say(err, hs_error_from_word(hs_get_text(error, "code", NULL)), "%s",
                            hs_get_text(error, "message", "the daemon refused"));
    *ret = json_object_get(hs_get(reply, "result"));
    return 0;
}

int hs_client_call(hs_client *client, const hs_call *call, json_object **ret, hs_error *err) {
    int r = send_request(client, call->method, call->params, err);
    uint64_t id = client->last_id;
    for (waiting state = {.call = call, .id = id}; r >= 0;) {
        r = await_frame(client, &state, err);
        if (r < 0)
            break;
        HS_AUTO_VALUE json_object *reply = NULL;
        r = hs_frame_receive(client->fd, &reply, err);
        if (r == 0 || r == -ECONNRESET)
            return went_away(err);
        if (r < 0 || hs_get_u64(reply, "id", id) != id) /* an error with no id concerns every call */
            continue;
        const char *event = hs_get_text(reply, "event", NULL);
        if (!event)
            return read_answer(reply, ret, err);
        if (call->on_event)
            call->on_event(call->context, event, hs_get(reply, "data"));
    }
    return r;
}

/* Returns whether the daemon has exited. It leaves this connection for the kernel to close. */
static int request_stop(hs_client *client, const char *when, hs_error *err) {
    HS_AUTO_VALUE json_object *params = hs_new_object();
    HS_AUTO_VALUE json_object *result = NULL;
    hs_set_text(params, "when", when);
    int r = hs_client_call(client, &(hs_call){HS_METHOD_DAEMON_SHUTDOWN, params}, &result, err);
    if (r < 0 || !hs_get_bool(result, "stopping"))
        return r;
    char ignored;
    while (hs_read_full(client->fd, &ignored, 1) > 0)
        continue;
    return 1;
}

int hs_client_shutdown(hs_client *client, hs_error *err) {
    int r = request_stop(client, "now", err);
    return r < 0 ? r : 0;
}

/* A socket that systemd made shows root as its peer. */
static bool is_system_user(uid_t uid) {
    const struct passwd *service = uid == 0 ? NULL : getpwnam("hairspring");
    return uid == 0 || (service && service->pw_uid == uid);
}

static int check_peer(int fd, const char *path, bool system, hs_error *err) {
    struct ucred peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0)
        return hs_error_set(err, -errno, "find who listens on %s", path);
    if (peer.uid == geteuid() || (system && is_system_user(peer.uid)))
        return 0;
    return hs_error_say(err, -EPERM, "%s belongs to another user (uid %u), so nothing was sent to it", path,
                        peer.uid);
}

static void limit_waiting(int fd, time_t timeout_ms) {
    struct timeval limit = {.tv_sec = timeout_ms / 1000};
    (void)setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

int hs_client_adopt(int fd, const char *name, const hs_client_options *options, hs_client **ret,
                    hs_error *err) {
    HS_CLEANUP(hs_client_freep) hs_client *client = HS_NEW(hs_client);
    client->fd = fd;
    HS_AUTO_VALUE json_object *params = hs_new_object();
    hs_set_u64(params, "protocol", HS_PROTOCOL_VERSION);
    hs_set_bool(params, "drop_adhoc", options->drop_adhoc);
    hs_set(params, "project", json_object_get(options->project));
    limit_waiting(client->fd, OPEN_TIMEOUT_MS);
    int r = hs_client_call(client, &(hs_call){HS_METHOD_HELLO, params}, &client->hello, err);
    if (r == -ESHUTDOWN || r == -ERESTART)
        return -ECONNRESET;
    /* systemd keeps the socket open while it starts a failing service again and again. */
    if (r == -EAGAIN)
        return hs_error_say(err, -ETIMEDOUT, "the daemon on %s does not answer%s", name,
                            options->system ? "; see `systemctl status hairspringd`" : "");
    if (r < 0)
        return r;
    limit_waiting(client->fd, 0);
    *ret = HS_TAKE(client);
    return 0;
}

/* The group of the socket, or else of the folder that hides it, unless that is root's. */
static const char *group_to_join(const char *path, const char *folder) {
    struct stat status;
    bool is_known = (stat(path, &status) == 0 || stat(folder, &status) == 0) && status.st_gid != 0;
    const struct group *group = is_known ? getgrgid(status.st_gid) : NULL;
    return group ? group->gr_name : "hairspring";
}

/* An upgrade may restart the socket as well as the service, and for a moment nothing listens. */
static int connect_to_system(const char *path, bool may_wait, hs_error *err) {
    HS_AUTO_FREE char *folder = hs_path_parent(path);
    uint64_t deadline_ms = hs_clock_monotonic_ms() + REBIND_TIMEOUT_MS;
    int fd;
    while ((fd = hs_endpoint_connect(path, err)) == -ESRCH && may_wait && access(folder, F_OK) == 0 &&
           hs_clock_monotonic_ms() < deadline_ms)
        (void)poll(NULL, 0, REBIND_RETRY_MS);
    if (fd == -ESRCH)
        return hs_error_say(err, fd, "no daemon is listening on %s; see `systemctl status hairspringd`",
                            path);
    if (fd == -EACCES)
        return hs_error_say(err, fd, "you may not connect to %s; join the group '%s', and log in again", path,
                            group_to_join(path, folder));
    return fd;
}

static int greet(const char *path, const hs_client_options *options, hs_client **ret, hs_error *err) {
    HS_AUTO_CLOSE int fd =
        options->system ? connect_to_system(path, !options->no_start, err) : hs_endpoint_connect(path, err);
    int r = fd < 0 ? fd : check_peer(fd, path, options->system, err);
    return r < 0 ? r : hs_client_adopt(HS_TAKE_FD(fd), path, options, ret, err);
}

typedef struct finder {
    const hs_client_options *options;
    hs_places places;
    char *program; /* this installation's daemon */
    unsigned launches;
    bool replaced;
} finder;

static void finder_done(finder *search) {
    hs_places_done(&search->places);
    free(search->program);
}

static bool daemon_says(const hs_client *client, const char *key, const char *value) {
    return hs_text_is(hs_get_text(client->hello, key, NULL), value);
}

static bool is_out_of_date(const hs_client *client, const char *program) {
    return !daemon_says(client, "build", hs_build_id(program).text) ||
           hs_get_bool(client->hello, "store_lost");
}

/* The shared daemon serves callers of its own scope and installation; any other would see the wrong files. */
static int greet_either(const finder *search, hs_client **ret, hs_error *err) {
    const hs_places *places = &search->places;
    if (places->shared_socket) {
        HS_CLEANUP(hs_client_freep) hs_client *client = NULL;
        int r = greet(places->shared_socket, search->options, &client, err);
        if (r < 0 && r != -ESRCH)
            return r;
        if (client && daemon_says(client, "scope", hs_scope_id(&places->store).text) &&
            daemon_says(client, "program", search->program)) {
            *ret = HS_TAKE(client);
            return 0;
        }
    }
    return greet(places->own_socket, search->options, ret, err);
}

/* Another try may succeed at once after -EAGAIN, and soon after -ECONNRESET. */
static int try_user_daemon(finder *search, hs_client **ret, hs_error *err) {
    HS_CLEANUP(hs_client_freep) hs_client *client = NULL;
    bool may_start = !search->options->no_start;
    int r = greet_either(search, &client, err);
    if (r == -ESRCH && may_start && search->launches < LAUNCHES_MAX) {
        r = hs_launch_daemon(search->program, &search->places, err);
        if (r == -EWOULDBLOCK)
            return -ECONNRESET;
        search->launches++;
        return r < 0 ? r : -EAGAIN;
    }
    if (r < 0)
        return r;

    /* One that is out of date but busy serves this caller too, and exits afterwards. */
    if (may_start && !search->replaced && is_out_of_date(client, search->program)) {
        search->replaced = true;
        r = request_stop(client, "idle", err);
        if (r != 0)
            return r < 0 ? r : -EAGAIN;
    }
    *ret = HS_TAKE(client);
    return 0;
}

int hs_client_open(const hs_client_options *options, hs_client **ret, hs_error *err) {
    if (options->system && options->db)
        return hs_error_say(err, -EINVAL,
                            "--system and --db exclude each other: the service has its own store");
    HS_CLEANUP(finder_done) finder search = {.options = options};
    int r = hs_places_find(options->system, options->db, &search.places, err);
    if (r == 0)
        r = hs_install_path(HS_BINDIR, "hairspringd", &search.program, err);
    if (r < 0)
        return r;

    uint64_t deadline_ms = hs_clock_monotonic_ms() + OPEN_TIMEOUT_MS;
    for (;;) {
        r = options->system ? greet(search.places.shared_socket, options, ret, err)
                            : try_user_daemon(&search, ret, err);
        if (r != -EAGAIN && (r != -ECONNRESET || hs_clock_monotonic_ms() > deadline_ms))
            return r;
        if (r == -ECONNRESET)
            (void)poll(NULL, 0, RETRY_MS);
    }
}
