/* SPDX-License-Identifier: Apache-2.0 */
/* The replicated register of Attiya, Bar-Noy and Dolev. A put and a get take the same two rounds: ask a
 * quorum for the newest value, and then have a quorum record the one that is to stand. */
#include "register.h"

static int64_t servers = 2;

enum {
    QUERY = FIRST_PEER_KIND,
    ACK_QUERY,
    RECORD,
    ACK_RECORD
};

static const form forms[KINDS_MAX] = {
    CLIENT_FORMS,
    [QUERY] = {"Query(request #)", {FIELD(request.id)}},
    [ACK_QUERY] = {"AckQuery(request #, stamp #.#, value #)",
                   {FIELD(request.id), STAMP(stamp), FIELD(request.value)}},
    [RECORD] = {"Record(request #, stamp #.#, value #)",
                {FIELD(request.id), STAMP(stamp), FIELD(request.value)}},
    [ACK_RECORD] = {"AckRecord(request #)", {FIELD(request.id)}},
};

typedef struct version {
    stamp stamp;
    int64_t value;
} version;

enum {
    IDLE,
    QUERYING,
    RECORDING
};

typedef struct task {
    int64_t phase;
    int64_t kind;    /* PUT or GET */
    request request; /* its value is the one to write, or the one that was read */
    uint64_t heard;  /* the servers that have answered in this phase */
    version answers[SERVERS_MAX];
} task;

typedef struct server {
    version held;
    task task;
} server;

static void start(hs_actor *self) {
    server *s = self->state;
    s->held.stamp.server = (int64_t)self->id;
}

static void keep_if_newer(version *held, version other) {
    if (is_before(held->stamp, other.stamp))
        *held = other;
}

static void hear_recorded(hs_actor *self, hs_actor_id from) {
    task *t = &((server *)self->state)->task;
    if (!completes_quorum(&t->heard, from))
        return;
    if (t->kind == PUT)
        tell(self, t->request.client, (message){PUT_OK, {.id = t->request.id}});
    else
        tell(self, t->request.client, (message){GET_OK, {.id = t->request.id, .value = t->request.value}});
    *t = (task){IDLE};
}

static void hear_answer(hs_actor *self, hs_actor_id from, version answer) {
    server *s = self->state;
    task *t = &s->task;
    t->answers[from] = answer;
    if (!completes_quorum(&t->heard, from))
        return;

    version newest = answer;
    for (int i = 0; i < servers; i++)
        keep_if_newer(&newest, t->answers[i]);
    if (t->kind == PUT)
        newest = (version){{newest.stamp.round + 1, (int64_t)self->id}, t->request.value};

    *t = (task){RECORDING, t->kind, {t->request.client, t->request.id, newest.value}};
    tell_peers(self, (message){RECORD, {.id = t->request.id, .value = newest.value}, newest.stamp});
    keep_if_newer(&s->held, newest);
    hear_recorded(self, self->id);
}

static void receive(hs_actor *self, hs_actor_id from, const void *received) {
    server *s = self->state;
    const message *m = received;
    int64_t id = m->request.id;
    version carried = {m->stamp, m->request.value};
    if (is_forged(from, m))
        return;

    if ((m->kind == PUT || m->kind == GET) && s->task.phase == IDLE) {
        s->task = (task){QUERYING, m->kind, {(int64_t)from, id, m->request.value}};
        tell_peers(self, (message){QUERY, {.id = id}});
        hear_answer(self, self->id, s->held);
    } else if (m->kind == QUERY) {
        tell(self, from, (message){ACK_QUERY, {.id = id, .value = s->held.value}, s->held.stamp});
    } else if (m->kind == ACK_QUERY && s->task.phase == QUERYING && id == s->task.request.id) {
        hear_answer(self, from, carried);
    } else if (m->kind == RECORD) {
        keep_if_newer(&s->held, carried);
        tell(self, from, (message){ACK_RECORD, {.id = id}});
    } else if (m->kind == ACK_RECORD && s->task.phase == RECORDING && id == s->task.request.id) {
        hear_recorded(self, from);
    }
}

static void state_label(const void *state, char *text, size_t size) {
    static const char *const phases[] = {"idle", "querying", "recording"};
    const server *s = state;
    snprintf(text, size, "value %" PRId64 " at %" PRId64 ".%" PRId64 ", %s", s->held.value,
             s->held.stamp.round, s->held.stamp.server, phases[s->task.phase]);
}

static const char *configure(hs_model *model) {
    return configure_register(model, (hs_actor_role){.state_size = sizeof(server),
                                                     .start = start,
                                                     .receive = receive,
                                                     .state_label = state_label});
}

const hs_model hairspring_model = REGISTER_MODEL(configure);
