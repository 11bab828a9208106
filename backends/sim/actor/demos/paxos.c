/* SPDX-License-Identifier: Apache-2.0 */
/* Single-decree Paxos: the servers agree on one of the values that are put, and from then on every get finds
 * it. A leader first collects promises to refuse older ballots. It then asks for acceptance of the newest
 * value that any of those servers has accepted, or of its own if there is none. */
#include "register.h"

static int64_t servers = 3;

enum {
    PREPARE = FIRST_PEER_KIND,
    PREPARED,
    ACCEPT,
    ACCEPTED,
    DECIDED
};

#define PROPOSAL FIELD(request.value), FIELD(request.id), FIELD(request.client)

static const form forms[KINDS_MAX] = {
    CLIENT_FORMS,
    [PREPARE] = {"Prepare(ballot #.#)", {STAMP(stamp)}},
    [PREPARED] = {"Prepared(ballot #.#, accepted #.#, value #, request # of #)",
                  {STAMP(stamp), STAMP(earlier), PROPOSAL}},
    [ACCEPT] = {"Accept(ballot #.#, value #, request # of #)", {STAMP(stamp), PROPOSAL}},
    [ACCEPTED] = {"Accepted(ballot #.#)", {STAMP(stamp)}},
    [DECIDED] = {"Decided(ballot #.#, value #, request # of #)", {STAMP(stamp), PROPOSAL}},
};

/* Rounds start at 1, so all zeroes means none. */
typedef struct vote {
    stamp ballot;
    request proposal;
} vote;

typedef struct server {
    /* As an acceptor. */
    stamp ballot;
    vote accepted;
    int32_t is_decided;

    /* As a leader. */
    int32_t has_proposed;
    request proposal;
    uint64_t promisers, accepters;
    vote promises[SERVERS_MAX];
} server;

static void hear_accepted(hs_actor *self, hs_actor_id from) {
    server *s = self->state;
    if (!completes_quorum(&s->accepters, from))
        return;
    s->is_decided = true;
    tell_peers(self, (message){DECIDED, s->proposal, s->ballot});
    tell(self, s->proposal.client, (message){PUT_OK, {.id = s->proposal.id}});
}

static void hear_promise(hs_actor *self, hs_actor_id from, vote accepted) {
    server *s = self->state;
    s->promises[from] = accepted;
    if (!completes_quorum(&s->promisers, from))
        return;

    vote newest = {.proposal = s->proposal};
    for (int i = 0; i < servers; i++)
        if (is_before(newest.ballot, s->promises[i].ballot))
            newest = s->promises[i];

    s->proposal = newest.proposal;
    s->accepted = (vote){s->ballot, s->proposal};
    tell_peers(self, (message){ACCEPT, s->proposal, s->ballot});
    hear_accepted(self, self->id);
}

static void propose(hs_actor *self, request proposal) {
    server *s = self->state;
    s->has_proposed = true;
    s->proposal = proposal;
    s->ballot = (stamp){s->ballot.round + 1, (int64_t)self->id};
    tell_peers(self, (message){PREPARE, .stamp = s->ballot});
    hear_promise(self, self->id, s->accepted);
}

static void receive(hs_actor *self, hs_actor_id from, const void *received) {
    server *s = self->state;
    const message *m = received;
    bool is_older = is_before(m->stamp, s->ballot), is_newer = is_before(s->ballot, m->stamp);
    if (is_forged(from, m))
        return;

    if (s->is_decided) {
        if (m->kind == GET)
            tell(self, from, (message){GET_OK, {.id = m->request.id, .value = s->accepted.proposal.value}});
    } else if (m->kind == PUT && !s->has_proposed) {
        propose(self, (request){(int64_t)from, m->request.id, m->request.value});
    } else if (m->kind == PREPARE && is_newer) {
        s->ballot = m->stamp;
        tell(self, from, (message){PREPARED, s->accepted.proposal, m->stamp, s->accepted.ballot});
    } else if (m->kind == PREPARED && !is_older && !is_newer) {
        hear_promise(self, from, (vote){m->earlier, m->request});
    } else if (m->kind == ACCEPT && !is_older) {
        s->ballot = m->stamp;
        s->accepted = (vote){m->stamp, m->request};
        tell(self, from, (message){ACCEPTED, .stamp = m->stamp});
    } else if (m->kind == ACCEPTED && !is_older && !is_newer) {
        hear_accepted(self, from);
    } else if (m->kind == DECIDED) {
        s->ballot = m->stamp;
        s->accepted = (vote){m->stamp, m->request};
        s->is_decided = true;
    }
}

static void state_label(const void *state, char *text, size_t size) {
    const server *s = state;
    char value[40] = "";
    if (s->accepted.ballot.round > 0)
        snprintf(value, sizeof value, ", %s %" PRId64, s->is_decided ? "decided" : "accepted",
                 s->accepted.proposal.value);
    snprintf(text, size, "ballot %" PRId64 ".%" PRId64 "%s%s", s->ballot.round, s->ballot.server,
             s->has_proposed && !s->is_decided ? ", proposing" : "", value);
}

static const char *configure(hs_model *model) {
    return configure_register(
        model, (hs_actor_role){.state_size = sizeof(server), .receive = receive, .state_label = state_label});
}

const hs_model hairspring_model = REGISTER_MODEL(configure);
