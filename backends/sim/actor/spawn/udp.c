/* SPDX-License-Identifier: Apache-2.0 */
/* One thread gives each actor that has something to do a turn, in rounds, so that none starves. */
#include "backends/sim/actor/spawn/udp.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>

#include "backends/sim/actor/spawn/storage.h"
#include "protocol/base/clock.h"
#include "protocol/base/containers.h"
#include "protocol/base/entropy.h"
#include "protocol/base/fd.h"
#include "protocol/base/rng.h"
#include "protocol/base/text.h"

enum {
    DATAGRAM_BYTES_MAX = 65507 /* IPv4's 65,535, less its header and UDP's */
};

typedef struct host {
    hs_udp_options *options;
    hs_rng rng;
    hs_local *locals[HS_ACTORS_MAX]; /* NULL for one that is elsewhere */
    struct pollfd sockets[HS_ACTORS_MAX];
    uint64_t deadlines_ms[HS_ACTORS_MAX][HS_ACTOR_TIMERS_MAX];
    char datagram[DATAGRAM_BYTES_MAX + 1];
} host;

static void host_done(host *self) {
    for (size_t i = 0; i < hs_system.count; i++) {
        free(self->locals[i]);
        hs_closep(&self->sockets[i].fd);
    }
}

HS_PRINTF(3, 4) static void say(FILE *stream, size_t actor, const char *format, ...) {
    char text[3 * sizeof(hs_words)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    HS_AUTO_FREE char *name = hs_text_line(hs_words_for_actor(actor).text), *line = hs_text_line(text);
    fprintf(stream, "%s %s\n", name, line);
    (void)fflush(stream);
}

/* A network may lose any message, so one that cannot be sent ends nothing. */
static void transmit(host *self, const hs_envelope *envelope) {
    const hs_actors *actors = &hs_system.declared;
    struct sockaddr_in to;
    if (!hs_addresses_find(&self->options->addresses, envelope->to, &to)) {
        say(stderr, envelope->from, "cannot send to %" PRIu64 ", which is nobody's id", envelope->to);
        return;
    }
    size_t size = actors->encode ? actors->encode(envelope->message, self->datagram, DATAGRAM_BYTES_MAX)
                                 : actors->message_size;
    const void *bytes = actors->encode ? (void *)self->datagram : envelope->message;
    errno = EMSGSIZE;
    if (size > DATAGRAM_BYTES_MAX ||
        sendto(self->sockets[envelope->from].fd, bytes, size, 0, (struct sockaddr *)&to, sizeof to) < 0) {
        const char *reason = strerror(errno);
        say(stderr, envelope->from, "cannot send to %s: %s", hs_words_for_address(&to).text, reason);
    }
}

/* What was saved reaches the disk before anyone can hear of it. */
static int carry_out(host *self, const hs_turn *turn, hs_error *err) {
    size_t actor = turn->local->actor;
    const char *folder = self->options->storage_dir;
    if (turn->has_saved && folder && hs_storage_write(folder, turn->local, err) < 0)
        return err->code;
    for (uint32_t left = turn->timers_set; left; left &= left - 1) {
        int timer = __builtin_ctz(left);
        uint64_t min_ms = turn->waits[timer].min_ms, max_ms = turn->waits[timer].max_ms;
        self->deadlines_ms[actor][timer] =
            hs_clock_monotonic_ms() + min_ms + hs_rng_below(&self->rng, max_ms - min_ms + 1);
    }
    if (self->options->trace)
        say(stdout, actor, "is now: %s", hs_words_for_state(turn->local).text);
    HS_FOREACH(event, turn->events)
        say(stdout, actor, "records %s", hs_words_for_event(event).text);
    HS_FOREACH(envelope, turn->sent)
        transmit(self, *envelope);
    return 0;
}

static bool decode(const host *self, size_t size, void *message) {
    const hs_actors *actors = &hs_system.declared;
    if (actors->decode)
        return actors->decode(self->datagram, size, message);
    if (size == actors->message_size)
        memcpy(message, self->datagram, size);
    return size == actors->message_size;
}

static bool receive(host *self, hs_turn *turn) {
    size_t actor = turn->local->actor;
    struct sockaddr_in sender = {0};
    socklen_t sender_size = sizeof sender;
    ssize_t size = recvfrom(self->sockets[actor].fd, self->datagram, DATAGRAM_BYTES_MAX, MSG_DONTWAIT,
                            (struct sockaddr *)&sender, &sender_size);
    if (size < 0)
        return false;
    self->datagram[size] = '\0';
    HS_AUTO_FREE hs_envelope *envelope = hs_alloc(1, hs_envelope_size());
    envelope->from = hs_addresses_id(&self->options->addresses, &sender);
    envelope->to = actor;
    hs_words from =
        envelope->from < hs_system.count ? hs_words_for_actor(envelope->from) : hs_words_for_address(&sender);
    if (!decode(self, (size_t)size, envelope->message)) {
        say(stderr, actor, "drops %zd bytes from %s, which are not a message", size, from.text);
        return false;
    }
    if (self->options->trace)
        say(stdout, actor, "gets %s from %s", hs_words_for_message(envelope).text, from.text);
    hs_turn_receive(turn, envelope);
    return true;
}

/* -1 if none is armed. */
static int next_timer(const host *self, size_t actor) {
    const uint64_t *deadlines_ms = self->deadlines_ms[actor];
    int next = -1;
    for (uint32_t left = self->locals[actor]->timers; left; left &= left - 1)
        if (next < 0 || deadlines_ms[__builtin_ctz(left)] < deadlines_ms[next])
            next = __builtin_ctz(left);
    return next;
}

static bool time_out(host *self, hs_turn *turn) {
    size_t actor = turn->local->actor;
    int timer = next_timer(self, actor);
    if (timer < 0 || self->deadlines_ms[actor][timer] > hs_clock_monotonic_ms())
        return false;
    if (self->options->trace)
        say(stdout, actor, "times out: %s", hs_words_for_timer(timer).text);
    hs_turn_timeout(turn, timer);
    return true;
}

static bool choose(host *self, hs_turn *turn) {
    if (turn->local->offer_count == 0)
        return false;
    size_t index = hs_rng_below(&self->rng, turn->local->offer_count);
    hs_offered chosen = hs_local_offers(turn->local)[index];
    if (self->options->trace)
        say(stdout, turn->local->actor, "chooses %" PRId64 " for key %" PRIu64, chosen.value, chosen.key);
    hs_turn_choose(turn, index);
    return true;
}

static bool start(host *self, hs_turn *turn) {
    hs_turn_start(turn);
    return true;
}

/* step returns whether it ran a handler. */
static int offer_turns(host *self, bool (*step)(host *self, hs_turn *turn), hs_error *err) {
    for (size_t i = 0; i < hs_system.count; i++) {
        if (!self->locals[i])
            continue;
        HS_CLEANUP(hs_turn_done) hs_turn turn;
        hs_turn_init(&turn, self->locals[i]);
        if (step(self, &turn) && carry_out(self, &turn, err) < 0)
            return err->code;
    }
    return 0;
}

static int await_work(host *self, hs_error *err) {
    uint64_t now_ms = hs_clock_monotonic_ms(), until_ms = now_ms + INT_MAX;
    for (size_t i = 0; i < hs_system.count; i++) {
        int timer = self->locals[i] ? next_timer(self, i) : -1;
        if (timer >= 0)
            until_ms = HS_MIN(until_ms, HS_MAX(self->deadlines_ms[i][timer], now_ms));
        if (self->locals[i] && self->locals[i]->offer_count > 0)
            until_ms = now_ms;
    }
    if (poll(self->sockets, hs_system.count, (int)(until_ms - now_ms)) < 0 && errno != EINTR)
        return hs_error_set(err, -errno, "wait for a datagram");
    return 0;
}

static int install(host *self, size_t actor, hs_error *err) {
    struct sockaddr_in *address = &self->options->addresses.of[actor];
    hs_words name = hs_words_for_actor(actor), place = hs_words_for_address(address);
    socklen_t size = sizeof *address;
    int fd = self->sockets[actor].fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)address, size) < 0 ||
        getsockname(fd, (struct sockaddr *)address, &size) < 0)
        return hs_error_set(err, -errno, "listen on %s for %s", place.text, name.text);
    self->locals[actor] = hs_local_new(actor);
    const char *folder = self->options->storage_dir;
    return folder ? hs_storage_read(folder, self->locals[actor], err) : 0;
}

int hs_udp_run(hs_udp_options *options, hs_error *err) {
    HS_CLEANUP(host_done) host self = {.options = options, .rng = {hs_entropy_seed()}};
    for (size_t i = 0; i < hs_system.count; i++)
        self.sockets[i] = (struct pollfd){-1, POLLIN};
    for (size_t i = 0; i < hs_system.count; i++)
        if (options->is_here[i] && install(&self, i, err) < 0)
            return err->code;
    for (size_t i = 0; i < hs_system.count; i++)
        if (options->is_here[i])
            say(stdout, i, "listens on %s", hs_words_for_address(&options->addresses.of[i]).text);

    int r = offer_turns(&self, start, err);
    while (r == 0)
        r = await_work(&self, err)             ?:
            offer_turns(&self, choose, err)    ?:
            offer_turns(&self, time_out, err)  ?: offer_turns(&self, receive, err);
    return r;
}
