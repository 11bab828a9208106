/* SPDX-License-Identifier: Apache-2.0 */
/* Each end keeps what it has to send in order, and one timer for its next try.
 *
 * 1. Bytes arrive once and in order. A segment that meets a cut is tried again at Linux's intervals.
 * 2. An answer, whether an acknowledgement or a reset, needs the way back to be open, and takes no time.
 * 3. Nothing but an arrival or a timeout tells one end about the other. So `other` may be NULL, since that
 * end was closed, reset or lost with the power, long before this one knows. */
#include "backends/process/native/io/tcp.h"

#include "backends/process/native/cluster/links.h"
#include "backends/process/native/cluster/state.h"
#include "backends/process/native/io/connection.h"
#include "backends/process/native/io/names.h"
#include "backends/process/native/kernel/timer.h"

/* Linux's TCP_RTO_MIN, TCP_RTO_MAX and TCP_TIMEOUT_INIT, and what its tcp_retries2 of 15 comes to. */
#define RETRY_NS_MIN (200 * HS_NS_PER_MS)
#define RETRY_NS_MAX (120 * HS_NS_PER_SECOND)
#define FIRST_KNOCK_NS HS_NS_PER_SECOND
#define PATIENCE_NS (924600 * HS_NS_PER_MS)
#define FIN_TIMEOUT_NS (60 * HS_NS_PER_SECOND)

enum {
    SEGMENT_BYTES = 65536,
    UNACKNOWLEDGED_MAX = 10, /* the initial congestion window */
    DOUBLINGS_MAX = 10,
};

typedef enum farewell {
    NO_FAREWELL,
    FIN_DUE,
    FIN_SENT,
    RESET_DUE, /* it follows what can go at once, and is never sent again */
} farewell;

typedef struct hs_endpoint {
    LIST_ENTRY(hs_endpoint) link;
    hs_machine *machine;
    hs_machine *far;
    hs_socket *socket; /* NULL once closed */
    struct hs_endpoint *other;
    hs_rng jitter;

    hs_queue outbox;
    farewell farewell;
    uint64_t farewell_due_ns;
    hs_timer sender;
    unsigned unacknowledged;
    unsigned retries;
    uint64_t unanswered_since_ns; /* 0 while it gets answers */
    bool awaits_window;

    hs_timer keeper;
    uint64_t heard_ns;
    int probes;
    uint64_t remembered_until_ns; /* by the far kernel, after an orderly close there */
} endpoint;

static uint64_t now_ns(void) {
    return hs_the_world->now_ns;
}

static uint64_t latency_ns(endpoint *self) {
    return hs_link_latency_ns(self->machine, self->far, &self->jitter);
}

static bool gets_there(const endpoint *self) {
    return hs_link_is_open(self->machine, self->far);
}

static bool gets_answer(const endpoint *self) {
    return gets_there(self) && hs_link_is_open(self->far, self->machine);
}

static int option(const endpoint *self, hs_socket_option which) {
    return self->socket ? self->socket->options.values[which] : 0;
}

static void drop(endpoint *self) {
    if (self->other)
        self->other->other = NULL;
    if (self->socket)
        self->socket->endpoint = NULL;
    hs_timer_stop(&self->sender);
    hs_timer_stop(&self->keeper);
    hs_queue_clear(&self->outbox);
    LIST_REMOVE(self, link);
    hs_arena_free(self);
}

/* It is closed and has sent everything. Its kernel goes on answering probes for tcp_fin_timeout. */
static void retire(endpoint *self) {
    if (self->other)
        self->other->remembered_until_ns = now_ns() + FIN_TIMEOUT_NS;
    drop(self);
}

static void fail(endpoint *self, int error) {
    hs_socket *socket = self->socket;
    drop(self);
    if (socket)
        hs_connection_reset(socket, error == ECONNRESET && socket->reads_ended ? EPIPE : error);
}

static void hear(endpoint *self) {
    self->heard_ns = now_ns();
    self->probes = 0;
}

static uint64_t backoff_ns(uint64_t first_ns, unsigned retries) {
    return HS_MIN(first_ns << HS_MIN(retries, (unsigned)DOUBLINGS_MAX), RETRY_NS_MAX);
}

static void retry(endpoint *self) {
    uint64_t wait_ns = backoff_ns(RETRY_NS_MIN, self->retries++);
    if (!gets_answer(self)) {
        self->unanswered_since_ns = self->unanswered_since_ns ?: now_ns();
        uint64_t patience_ns = (uint32_t)option(self, HS_OPTION_USER_TIMEOUT) * HS_NS_PER_MS ?: PATIENCE_NS;
        uint64_t waited_ns = now_ns() - self->unanswered_since_ns;
        if (waited_ns >= patience_ns) {
            fail(self, ETIMEDOUT);
            return;
        }
        wait_ns = HS_MIN(wait_ns, patience_ns - waited_ns);
    }
    hs_timer_start_after(&self->sender, wait_ns);
}

static bool has_window(const hs_socket *receiver) {
    return receiver->inbox.size < (size_t)receiver->options.values[HS_OPTION_RECEIVE_BUFFER];
}

static void deliver(endpoint *self, bool is_answered) {
    hs_socket *receiver = self->other->socket;
    bool was_full = self->socket && !hs_tcp_has_room(self->socket);
    size_t count = self->outbox.count;
    while (self->outbox.first && self->outbox.first->due_ns <= now_ns() && has_window(receiver) &&
           self->unacknowledged < UNACKNOWLEDGED_MAX) {
        hs_queue_move_first(&self->outbox, &receiver->inbox);
        self->unacknowledged += !is_answered;
    }
    self->awaits_window = self->outbox.first && !has_window(receiver);
    if (self->outbox.count == count)
        return;
    self->retries *= !is_answered;
    hs_waitq_wake(&receiver->queue, POLLIN | POLLRDNORM);
    if (was_full && hs_tcp_has_room(self->socket))
        hs_waitq_wake(&self->socket->queue, POLLOUT | POLLWRNORM);
}

static void deliver_fin(endpoint *self, bool is_answered) {
    self->farewell = FIN_SENT;
    self->unacknowledged += !is_answered;
    if (self->other && self->other->socket)
        hs_connection_end(self->other->socket, true, false);
}

static void send_reset(endpoint *self) {
    if (self->other && gets_there(self))
        fail(self->other, ECONNRESET);
    drop(self);
}

static void say_farewell(endpoint *self, farewell kind) {
    self->farewell = kind;
    self->farewell_due_ns = now_ns() + latency_ns(self);
    if (!self->sender.running || kind == RESET_DUE)
        hs_timer_start_after(&self->sender, self->farewell_due_ns - now_ns());
}

/* Nobody is there to take the bytes. A closed end that still has something on its way resets after that. */
static void be_refused(endpoint *self) {
    if (self->other && self->other->farewell != RESET_DUE)
        say_farewell(self->other, RESET_DUE);
    if (self->farewell == RESET_DUE)
        drop(self);
    else if (!self->other && gets_answer(self))
        fail(self, ECONNRESET);
    else
        retry(self);
}

/* When it next has something to send, if that is all that it waits for; else a time that has passed. */
static uint64_t next_due_ns(const endpoint *self) {
    if (self->outbox.first)
        return self->outbox.first->due_ns;
    if (self->farewell == FIN_DUE || self->farewell == RESET_DUE)
        return self->farewell_due_ns;
    return self->unacknowledged > 0 ? 0 : HS_NEVER;
}

static void go_on(endpoint *self) {
    uint64_t due_ns = next_due_ns(self);
    if (due_ns == HS_NEVER && !self->socket)
        retire(self);
    else if (due_ns > now_ns() && due_ns != HS_NEVER)
        hs_timer_start_after(&self->sender, due_ns - now_ns());
    else if (due_ns <= now_ns())
        (self->farewell == RESET_DUE ? send_reset : retry)(self);
}

static void transmit(hs_timer *timer) {
    endpoint *self = HS_CONTAINER(timer, endpoint, sender);
    if (!gets_there(self)) {
        go_on(self);
        return;
    }
    bool is_answered = gets_answer(self), has_receiver = self->other && self->other->socket;
    /* Both ends have finished, which needs nobody at the other. */
    bool is_last_word = !self->outbox.first && (!self->socket || self->socket->reads_ended || self->other);
    if (!has_receiver && !is_last_word) {
        be_refused(self);
        return;
    }
    if (is_answered) {
        self->retries *= self->awaits_window;
        self->unacknowledged = 0;
        self->unanswered_since_ns = 0;
        hear(self);
    }
    if (has_receiver) {
        hear(self->other);
        deliver(self, is_answered);
    }
    if (!self->outbox.first && self->farewell == FIN_DUE && self->farewell_due_ns <= now_ns())
        deliver_fin(self, is_answered);
    go_on(self);
}

static uint64_t option_ns(const endpoint *self, hs_socket_option which) {
    return (uint64_t)HS_MAX(option(self, which), 1) * HS_NS_PER_SECOND;
}

static void probe(hs_timer *timer) {
    endpoint *self = HS_CONTAINER(timer, endpoint, keeper);
    uint64_t idle_ns = option_ns(self, HS_OPTION_KEEP_IDLE), quiet_ns = now_ns() - self->heard_ns;
    if (quiet_ns < idle_ns || self->sender.running) {
        hs_timer_start_after(timer, quiet_ns < idle_ns ? idle_ns - quiet_ns : idle_ns);
    } else if (gets_answer(self) && (self->other || now_ns() < self->remembered_until_ns)) {
        hear(self);
        hs_timer_start_after(timer, idle_ns);
    } else if (gets_answer(self) || self->probes++ >= option(self, HS_OPTION_KEEP_COUNT)) {
        fail(self, gets_answer(self) ? ECONNRESET : ETIMEDOUT);
    } else {
        hs_timer_start_after(timer, option_ns(self, HS_OPTION_KEEP_INTERVAL));
    }
}

void hs_tcp_note_options(const hs_socket *socket) {
    endpoint *self = socket->endpoint;
    if (socket->state == HS_SOCKET_CONNECTED && option(self, HS_OPTION_KEEP_ALIVE))
        hs_timer_start_after(&self->keeper, 0);
    else
        hs_timer_stop(&self->keeper);
}

static endpoint *new_endpoint(hs_socket *socket, hs_machine *machine, hs_machine *far, uint64_t seed) {
    endpoint *self = socket->endpoint = HS_WORLD_NEW(endpoint);
    *self = (endpoint){.machine = machine, .far = far, .socket = socket, .jitter.state = seed};
    self->keeper.fire = probe;
    LIST_INSERT_HEAD(&machine->endpoints, self, link);
    return self;
}

static void join(endpoint *self, endpoint *other) {
    self->other = other;
    self->sender.fire = transmit;
    self->retries = 0;
    self->socket->state = HS_SOCKET_CONNECTED;
    self->socket->peer_pid = other->socket->pid;
    hear(self);
    hs_tcp_note_options(self->socket);
}

/* A listener whose backlog is full keeps silent. */
static void knock(hs_timer *timer) {
    endpoint *self = HS_CONTAINER(timer, endpoint, sender);
    hs_socket *client = self->socket, *listener = NULL;
    hs_the_world->machine = self->far;
    if (self->retries > (unsigned)option(self, HS_OPTION_SYN_COUNT)) {
        fail(self, ETIMEDOUT);
    } else if (gets_answer(self) &&
               !(listener = hs_names_receiver(client, &client->local, &client->remote))) {
        fail(self, ECONNREFUSED);
    } else if (!listener || hs_connection_backlog_is_full(listener)) {
        hs_timer_start_after(timer, backoff_ns(FIRST_KNOCK_NS, self->retries++));
    } else {
        hs_socket *server = hs_connection_admit(listener, &client->remote);
        server->remote = client->local;
        endpoint *other = new_endpoint(server, self->far, self->machine, hs_rng_next(&self->jitter));
        join(self, other);
        join(other, self);
        hs_connection_announce(listener, client);
    }
}

void hs_tcp_connect(hs_socket *socket, hs_machine *far) {
    hs_machine *machine = hs_here();
    uint64_t seed = hs_fold(hs_fold(hs_the_cluster()->data_seed, machine->id), machine->connections_begun++);
    endpoint *self = new_endpoint(socket, machine, far, seed);

    self->sender.fire = knock;
    hs_timer_start_after(&self->sender, 2 * latency_ns(self));
}

size_t hs_tcp_unsent(const hs_socket *socket) {
    return socket->endpoint->outbox.size;
}

bool hs_tcp_has_room(const hs_socket *socket) {
    return socket->writes_ended ||
           hs_tcp_unsent(socket) <= (size_t)socket->options.values[HS_OPTION_SEND_BUFFER];
}

int hs_tcp_send(hs_socket *socket, hs_cursor *data, size_t size) {
    endpoint *self = socket->endpoint;
    uint64_t wait_ns = latency_ns(self);
    hs_packet *packet = hs_queue_take(&self->outbox, data, HS_MIN(size, (size_t)SEGMENT_BYTES));
    if (!packet)
        return -EFAULT;
    packet->due_ns = now_ns() + wait_ns;
    /* While only acknowledgements are missing, new bytes still go out. */
    if (!self->sender.running || (self->outbox.count == 1 && self->unacknowledged < UNACKNOWLEDGED_MAX &&
                                  gets_there(self) && self->other))
        hs_timer_start_after(&self->sender, wait_ns);
    return (int)packet->size;
}

size_t hs_tcp_read_size(const hs_socket *socket, size_t available) {
    uint64_t draw;
    const hs_machine *machine = socket->endpoint->machine;
    return hs_link_strikes(HS_FAULT_SHORT_READ, socket->endpoint->far, machine, &draw)
               ? 1 + draw % (available - 1)
               : available;
}

void hs_tcp_note_read(const hs_socket *socket) {
    endpoint *sender = socket->endpoint->other;
    if (!sender || !sender->awaits_window || !has_window(socket) || !gets_there(socket->endpoint))
        return;
    sender->awaits_window = false;
    hs_timer_start_after(&sender->sender, latency_ns(sender));
}

void hs_tcp_finish(const hs_socket *socket) {
    if (socket->endpoint->farewell == NO_FAREWELL)
        say_farewell(socket->endpoint, FIN_DUE);
}

void hs_tcp_close(hs_socket *socket, bool aborts) {
    endpoint *self = socket->endpoint;
    if (socket->state == HS_SOCKET_CONNECTING || (!aborts && self->farewell == FIN_SENT)) {
        retire(self);
        return;
    }
    if (aborts)
        say_farewell(self, RESET_DUE);
    else
        hs_tcp_finish(socket);
    hs_timer_stop(&self->keeper);
    self->socket = NULL;
    socket->endpoint = NULL;
}

void hs_tcp_forget(hs_machine *machine) {
    while (!LIST_EMPTY(&machine->endpoints))
        drop(LIST_FIRST(&machine->endpoints));
}

static bool is_established(const endpoint *self) {
    return self->socket && self->other && self->other->socket;
}

bool hs_tcp_is_connected(const hs_machine *machine) {
    const endpoint *each;
    LIST_FOREACH(each, &machine->endpoints, link)
        if (is_established(each))
            return true;
    return false;
}

size_t hs_tcp_reset_some(hs_machine *machine, hs_rng *rng) {
    size_t count = 0;
    for (endpoint *each = LIST_FIRST(&machine->endpoints), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        if (!is_established(each) || (count > 0 && hs_rng_below(rng, 2) == 0))
            continue;
        fail(each->other, ECONNRESET);
        fail(each, ECONNRESET);
        count++;
    }
    return count;
}
