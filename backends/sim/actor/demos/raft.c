/* SPDX-License-Identifier: Apache-2.0 */
/* Raft's leader election and log replication, after figure 2 of Ongaro and Ousterhout's paper.
 * A timer stands for a client that asks the leader for an entry. Terms and traffic have no end, so the
 * search stays within a boundary. */
#include "forms.h"

enum {
    SERVERS_MAX = 5,
    ENTRIES_MAX = 8,
    NOBODY = -1
};

enum {
    NO_BUG,
    STALE_LOG, /* a server votes for a candidate whose log is behind its own */
    LOST_VOTE, /* a server that restarts forgets whom it voted for */
};

static int64_t servers = 3, terms = 2, entries = 1, in_flight = 4, crashes, bug, network = HS_NETWORK_ORDERED;

typedef struct entry {
    int64_t term;
    int64_t author; /* stands for the command */
} entry;

typedef struct message {
    int64_t kind, term;
    int64_t index, index_term; /* the place in the log that it is about */
    entry entry;
    int64_t commit;
} message;

enum {
    REQUEST_VOTE,
    VOTE,
    APPEND,
    HEARTBEAT,
    MATCHED,
    REFUSED
};

#define PLACE FIELD(index), FIELD(index_term)

static const form forms[KINDS_MAX] = {
    [REQUEST_VOTE] = {"RequestVote(term #, last #@#)", {FIELD(term), PLACE}},
    [VOTE] = {"Vote(term #)", {FIELD(term)}},
    [APPEND] = {"Append(term #, after #@#, entry @# by #, commit #)",
                {FIELD(term), PLACE, FIELD(entry.term), FIELD(entry.author), FIELD(commit)}},
    [HEARTBEAT] = {"Heartbeat(term #, after #@#, commit #)", {FIELD(term), PLACE, FIELD(commit)}},
    [MATCHED] = {"Matched(term #, index #)", {FIELD(term), FIELD(index)}},
    [REFUSED] = {"Refused(term #, index #)", {FIELD(term), FIELD(index)}},
};

enum {
    ELECTION_TIMER,
    HEARTBEAT_TIMER,
    CLIENT_TIMER
};

enum {
    FOLLOWER,
    CANDIDATE,
    LEADER
};

/* What survives a crash. */
typedef struct disk {
    int64_t term, voted_for, last;
    entry log[ENTRIES_MAX + 1]; /* from 1 */
} disk;

/* What goes with a role, and is forgotten with it. */
typedef struct office {
    int64_t role;
    uint64_t voters;
    int64_t next[SERVERS_MAX], match[SERVERS_MAX];
} office;

typedef struct server {
    disk disk;
    office office;
    int64_t commit;
} server;

static void tell(hs_actor *self, hs_actor_id to, message m) {
    hs_actor_send(self, to, &m);
}

static bool is_majority(int count) {
    return count > servers / 2;
}

static int64_t min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static void await_leader(hs_actor *self) {
    hs_actor_set_timer(self, ELECTION_TIMER, 1500, 3000);
}

/* ---- The leader ---- */

static void send_next(hs_actor *self, hs_actor_id to) {
    const server *s = self->state;
    int64_t after = s->office.next[to] - 1;
    message m = {HEARTBEAT, s->disk.term, after, s->disk.log[after].term, .commit = s->commit};
    if (after < s->disk.last) {
        m.kind = APPEND;
        m.entry = s->disk.log[after + 1];
    }
    tell(self, to, m);
}

static void replicate(hs_actor *self) {
    for (int64_t peer = 0; peer < servers; peer++)
        if (peer != (int64_t)self->id)
            send_next(self, peer);
    hs_actor_set_timer(self, HEARTBEAT_TIMER, 500, 500);
}

static void await_client(hs_actor *self) {
    if (((server *)self->state)->disk.last < entries)
        hs_actor_set_timer(self, CLIENT_TIMER, 1000, 2000);
}

/* An entry of an earlier term can still be overwritten, however many have it. */
static void hear_match(server *s, hs_actor_id from, int64_t index) {
    s->office.match[from] = index;
    s->office.next[from] = index + 1;
    int copies = 0;
    for (int i = 0; i < servers; i++)
        copies += s->office.match[i] >= index;
    if (is_majority(copies) && s->disk.log[index].term == s->disk.term && index > s->commit)
        s->commit = index;
}

static void add_entry(hs_actor *self) {
    server *s = self->state;
    s->disk.log[++s->disk.last] = (entry){s->disk.term, (int64_t)self->id};
    hear_match(s, self->id, s->disk.last);
    replicate(self);
    await_client(self);
}

/* ---- The candidate ---- */

static void hear_vote(hs_actor *self, hs_actor_id from) {
    server *s = self->state;
    s->office.voters |= UINT64_C(1) << from;
    if (!is_majority(__builtin_popcountll(s->office.voters)))
        return;
    s->office = (office){LEADER};
    for (int i = 0; i < servers; i++)
        s->office.next[i] = s->disk.last + 1;
    hs_actor_cancel_timer(self, ELECTION_TIMER);
    replicate(self);
    await_client(self);
}

static void stand_for_election(hs_actor *self) {
    server *s = self->state;
    s->disk.term++;
    s->disk.voted_for = (int64_t)self->id;
    s->office = (office){CANDIDATE};
    for (int64_t peer = 0; peer < servers; peer++)
        if (peer != (int64_t)self->id)
            tell(self, peer,
                 (message){REQUEST_VOTE, s->disk.term, s->disk.last, s->disk.log[s->disk.last].term});
    await_leader(self);
    hear_vote(self, self->id);
}

/* ---- The follower ---- */

static void follow(hs_actor *self) {
    ((server *)self->state)->office = (office){FOLLOWER};
    hs_actor_cancel_timer(self, HEARTBEAT_TIMER);
    hs_actor_cancel_timer(self, CLIENT_TIMER);
    await_leader(self);
}

static void consider_candidate(hs_actor *self, hs_actor_id from, const message *m) {
    disk *d = &((server *)self->state)->disk;
    int64_t last_term = d->log[d->last].term;
    bool is_behind = m->index_term != last_term ? m->index_term < last_term : m->index < d->last;
    if (d->voted_for != NOBODY || (is_behind && bug != STALE_LOG))
        return;
    d->voted_for = (int64_t)from;
    tell(self, from, (message){VOTE, d->term});
    await_leader(self);
}

static void hear_leader(hs_actor *self, hs_actor_id from, const message *m) {
    server *s = self->state;
    disk *d = &s->disk;
    follow(self);
    if (m->index > d->last || d->log[m->index].term != m->index_term) {
        tell(self, from, (message){REFUSED, d->term, m->index});
        return;
    }
    int64_t matched = m->index + (m->kind == APPEND);
    if (m->kind == APPEND && d->log[matched].term != m->entry.term) {
        while (d->last > m->index)
            d->log[d->last--] = (entry){0};
        d->log[++d->last] = m->entry;
    }
    if (min(m->commit, matched) > s->commit)
        s->commit = min(m->commit, matched);
    tell(self, from, (message){MATCHED, d->term, matched});
}

/* ---- Handlers ---- */

static void save_if_changed(hs_actor *self) {
    const disk *d = &((server *)self->state)->disk;
    if (!self->saved || memcmp(self->saved, d, sizeof *d) != 0)
        hs_actor_save(self, d);
}

static void start(hs_actor *self) {
    server *s = self->state;
    s->disk = self->saved ? *(const disk *)self->saved : (disk){.voted_for = NOBODY};
    if (bug == LOST_VOTE)
        s->disk.voted_for = NOBODY;
    save_if_changed(self);
    await_leader(self);
}

static void receive(hs_actor *self, hs_actor_id from, const void *received) {
    server *s = self->state;
    const message *m = received;
    bool is_nonsense = from >= (hs_actor_id)servers || m->index > ENTRIES_MAX - (m->kind == APPEND);
    if (is_nonsense || m->term < s->disk.term)
        return;
    if (m->term > s->disk.term) {
        s->disk.term = m->term;
        s->disk.voted_for = NOBODY;
        follow(self);
    }

    office *o = &s->office;
    if (m->kind == REQUEST_VOTE)
        consider_candidate(self, from, m);
    else if (m->kind == VOTE && o->role == CANDIDATE)
        hear_vote(self, from);
    else if (m->kind == APPEND || m->kind == HEARTBEAT)
        hear_leader(self, from, m);
    else if (m->kind == MATCHED && o->role == LEADER && m->index > o->match[from])
        hear_match(s, from, m->index);
    else if (m->kind == REFUSED && o->role == LEADER && m->index > o->match[from])
        o->next[from] = m->index;
    save_if_changed(self);
}

static void timeout(hs_actor *self, unsigned timer) {
    if (timer == ELECTION_TIMER)
        stand_for_election(self);
    else if (timer == HEARTBEAT_TIMER)
        replicate(self);
    else
        add_entry(self);
    save_if_changed(self);
}

static void state_label(const void *state, char *text, size_t size) {
    static const char *const roles[] = {"follower", "candidate", "leader"};
    const server *s = state;
    char log[ENTRIES_MAX * 24] = "";
    for (int64_t i = 1; i <= s->disk.last; i++)
        sprintf(log + strlen(log), "%s@%" PRId64, i > 1 ? " " : "", s->disk.log[i].term);
    char vote[40] = "";
    if (s->office.role == FOLLOWER && s->disk.voted_for != NOBODY)
        snprintf(vote, sizeof vote, ", voted for %" PRId64, s->disk.voted_for);
    snprintf(text, size, "%s, term %" PRId64 "%s, log [%s], commit %" PRId64, roles[s->office.role],
             s->disk.term, vote, log, s->commit);
}

/* ---- Properties ---- */

static bool for_all_pairs(const void *state, bool (*holds)(const server *a, const server *b)) {
    const server *all[SERVERS_MAX];
    for (int i = 0; i < servers; i++)
        all[i] = hs_actors_state(state, i);
    for (int a = 0; a < servers; a++)
        for (int b = 0; b < servers; b++)
            if (a != b && !holds(all[a], all[b]))
                return false;
    return true;
}

static bool agree_up_to(const server *a, const server *b, int64_t index) {
    return index == 0 || memcmp(&a->disk.log[1], &b->disk.log[1], index * sizeof(entry)) == 0;
}

static bool are_not_rivals(const server *a, const server *b) {
    return a->office.role != LEADER || b->office.role != LEADER || a->disk.term != b->disk.term;
}

static bool leads_with_all_of(const server *a, const server *b) {
    return a->office.role != LEADER || a->disk.term < b->disk.term || agree_up_to(a, b, b->commit);
}

static bool commit_alike(const server *a, const server *b) {
    return agree_up_to(a, b, min(a->commit, b->commit));
}

static bool election_safety(const void *state) {
    return for_all_pairs(state, are_not_rivals);
}

static bool leader_completeness(const void *state) {
    return for_all_pairs(state, leads_with_all_of);
}

static bool state_machine_safety(const void *state) {
    return for_all_pairs(state, commit_alike);
}

static bool all_commit(const void *state) {
    for (int i = 0; i < servers; i++)
        if (((const server *)hs_actors_state(state, i))->commit < entries)
            return false;
    return true;
}

static bool within_boundary(const void *state) {
    for (int i = 0; i < servers; i++)
        if (((const server *)hs_actors_state(state, i))->disk.term > terms)
            return false;
    return hs_actors_in_flight(state) <= (size_t)in_flight;
}

static const char *configure(hs_model *model) {
    if (bug == LOST_VOTE && crashes == 0)
        return "bug=lost-vote shows only after a restart; add --param crashes=1";
    const hs_actors actors = {
        .version = HS_ACTORS_VERSION,
        .message_size = sizeof(message),
        .roles = {{"server", servers, sizeof(server), sizeof(disk), start, receive, timeout,
                   .state_label = state_label}},
        .network = (hs_network)network,
        .crashes_max = crashes,
        .message_label = message_label,
        .timer_names = {"election", "heartbeat", "client request"},
        .encode = write_message,
        .decode = read_message,
    };
    return hs_actors_configure(model, &actors);
}

static const char *const bug_names[] = {"none", "stale-log", "lost-vote"};
static const char *const network_names[] = HS_NETWORK_NAMES;

const hs_model hairspring_model = {
    .version = HS_MODEL_VERSION,
    .configure = configure,
    .within_boundary = within_boundary,
    .properties =
        {
            {"a term has at most one leader", election_safety},
            {"a leader has every committed entry", leader_completeness},
            {"committed entries agree", state_machine_safety},
            {"every server commits every entry", all_commit, HS_SOMETIMES},
        },
    .parameters =
        {
            {"servers", &servers, 1, SERVERS_MAX, NULL, "how many servers there are"},
            {"entries", &entries, 1, ENTRIES_MAX, NULL, "how long a log may grow"},
            {"terms", &terms, 1, 100, NULL, "the last term that the search enters"},
            {"in_flight", &in_flight, 1, 100, NULL, "how many messages the search lets be in flight"},
            {"crashes", &crashes, 0, SERVERS_MAX, NULL, "how many servers may be down at once"},
            {"network", &network, 0, HS_NETWORK_ORDERED, network_names, "how messages may arrive"},
            {"bug", &bug, NO_BUG, LOST_VOTE, bug_names, "a mistake to make on purpose"},
        },
};
