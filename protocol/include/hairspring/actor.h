/* SPDX-License-Identifier: Apache-2.0 */
/* Describes a system of actors that exchange messages. For C99 and C++; there is no library to link.
 *
 * You write the handlers. Hairspring supplies the network, timers and crashes: every order of them under
 * `hairspringctl check`, and real UDP sockets under `hairspringctl spawn`. An actor system is a model whose
 * configure calls hs_actors_configure:
 *
 *     static void start(hs_actor *self) { hs_actor_send(self, 1 - self->id, &(int){1}); }
 *     static void receive(hs_actor *self, hs_actor_id from, const void *message) {
 *         *(int *)self->state += *(const int *)message;
 *     }
 *     static bool is_small(const void *state) { return *(const int *)hs_actors_state(state, 0) < 2; }
 *
 *     static const char *configure(hs_model *model) {
 *         return hs_actors_configure(model, &(hs_actors){
 *             .version = HS_ACTORS_VERSION,
 *             .message_size = sizeof(int),
 *             .roles = {{"peer", .count = 2, .state_size = sizeof(int), .start = start, .receive = receive}},
 *         });
 *     }
 *
 *     const hs_model hairspring_model = {
 *         .version = HS_MODEL_VERSION,
 *         .configure = configure,
 *         .properties = {{.name = "nothing counts twice", .holds = is_small}},
 *     };
 *
 * A handler depends only on its arguments and the parameters: the search remembers what it did, and does not
 * call it again for the same state and input. States, saved data and messages are copied and compared as
 * bytes, so they hold no pointers, and no padding that was not zeroed. */
#ifndef HAIRSPRING_ACTOR_H
#define HAIRSPRING_ACTOR_H

#include <hairspring/history.h>
#include <hairspring/model.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Names the layout of these structs. Later versions only add fields, and keep loading older models. */
#define HS_ACTORS_VERSION 1

#define HS_ACTORS_MAX 64
#define HS_ACTOR_ROLES_MAX 8
#define HS_ACTOR_TIMERS_MAX 32
#define HS_ACTOR_CHOICES_MAX 64  /* values that one actor has on offer, over all its keys */
#define HS_ACTOR_BYTES_MAX 65000 /* of a state, of saved data, and of a message */

/* Actors are numbered from 0, in the order of their roles. Under `spawn`, a sender that is none of them has
 * a number that needs all 64 bits and holds its address, so any actor can answer it. */
typedef uint64_t hs_actor_id;

/* ---- Inside a handler ---- */

/* The actor that a handler runs for. It and its pointers last until the handler returns. */
typedef struct hs_actor {
    hs_actor_id id;
    void *state;       /* its role's state_size bytes, to change in place; zeroes in start */
    const void *saved; /* what it last saved, or NULL */
} hs_actor;

/* Copies message_size bytes. They leave when the handler returns. */
void hs_actor_send(hs_actor *self, hs_actor_id to, const void *message);

/* Arms a timer, numbered from 0, or starts it again. Firing disarms it. In a search it may fire at any
 * step; `spawn` waits for a random time from min_ms to max_ms. */
void hs_actor_set_timer(hs_actor *self, unsigned timer, uint32_t min_ms, uint32_t max_ms);
void hs_actor_cancel_timer(hs_actor *self, unsigned timer);

/* Copies the role's saved_size bytes to storage that survives a crash, before any message leaves. */
void hs_actor_save(hs_actor *self, const void *data);

/* Asks for one of count values, which arrives at the role's chosen in a later step. It replaces what was
 * on offer under this key; a count of 0 only withdraws that. */
void hs_actor_choose(hs_actor *self, unsigned key, const int64_t *values, size_t count);

/* Stands for nil as a key, an argument or a result. */
#define HS_ACTOR_NIL INT64_MIN

/* These record the history, as their namesakes in <hairspring/history.h> do. An actor has one operation open
 * at a time, and a crash ends it as info. function has at most 23 bytes. A pair suits cas. */
void hs_actor_invoke(hs_actor *self, const char *function, int64_t key, int64_t argument);
void hs_actor_invoke_pair(hs_actor *self, const char *function, int64_t key, int64_t first, int64_t second);
void hs_actor_ok(hs_actor *self, int64_t result);
void hs_actor_fail(hs_actor *self);
void hs_actor_info(hs_actor *self);

/* ---- The system ---- */

/* Actors that share their handlers. Only name is required. */
typedef struct hs_actor_role {
    const char *name;
    size_t count;
    size_t state_size;
    size_t saved_size;

    /* Runs first, and again after each crash. */
    void (*start)(hs_actor *self);
    void (*receive)(hs_actor *self, hs_actor_id from, const void *message);
    void (*timeout)(hs_actor *self, unsigned timer);
    void (*chosen)(hs_actor *self, unsigned key, int64_t value);

    /* Writes an actor's state as one line, as snprintf does. Default: its first bytes. */
    void (*state_label)(const void *state, char *text, size_t size);

    bool never_crashes; /* whatever crashes_max is */
} hs_actor_role;

/* On the two unordered networks, a delivery that changes no byte of the state and calls nothing above is
 * not a step, and the message stays in flight. */
typedef enum hs_network {
    HS_NETWORK_DUPLICATING, /* any order, and any number of times; the default */
    HS_NETWORK_UNORDERED,   /* any order, once */
    HS_NETWORK_ORDERED,     /* once, and in order from each actor to each other */
} hs_network;

/* For the value_names of a parameter that picks the network. */
#define HS_NETWORK_NAMES                                                                                     \
    { "duplicating", "unordered", "ordered" }

/* Only version, message_size and one role are required. Leave the rest zero. */
typedef struct hs_actors {
    uint32_t version; /* HS_ACTORS_VERSION */
    size_t message_size;
    hs_actor_role roles[HS_ACTOR_ROLES_MAX]; /* the list ends at the first without a name */

    hs_network network;
    bool lossy;         /* whether a step may drop a message */
    size_t crashes_max; /* how many actors may be down at once */

    /* What hs_actors_consistent judges by: one of hs_history_model_names, or a model of your own. */
    const char *history_model;
    const hs_history_model *own_history_model;
    hs_consistency consistency;

    /* Writes one line, as snprintf does. Default: the message's first bytes. */
    void (*message_label)(const void *message, char *text, size_t size);
    const char *timer_names[HS_ACTOR_TIMERS_MAX];

    /* A message as a datagram, for `spawn`. encode returns the size. decode fills zeroed bytes, or returns
     * false to drop the datagram, which may come from anyone; a NUL follows its last byte.
     * Default: the message's own bytes. */
    size_t (*encode)(const void *message, char *datagram, size_t capacity);
    bool (*decode)(const char *datagram, size_t size, void *message);
} hs_actors;

/* Call it from the model's configure, and return what it returns. It copies actors, and sets the model's
 * state_size, init, actions, try_apply, hash, action_id and labels. The properties, parameters,
 * within_boundary, is_final and signature stay yours. */
const char *hs_actors_configure(hs_model *model, const hs_actors *actors);

/* ---- In properties, and the model's other callbacks; state is their argument ---- */

/* An actor that is down has the state in which it crashed. */
const void *hs_actors_state(const void *state, hs_actor_id actor);
const void *hs_actors_saved(const void *state, hs_actor_id actor);
bool hs_actors_is_down(const void *state, hs_actor_id actor);

/* How many messages are in flight. */
size_t hs_actors_in_flight(const void *state);

/* Message number index, from 0, of those that could arrive next at an actor; NULL after the last.
 * from may be NULL. */
const void *hs_actors_deliverable(const void *state, hs_actor_id to, size_t index, hs_actor_id *from);

/* Whether the history so far is linearizable, or sequentially consistent. It fits a property's holds. */
bool hs_actors_consistent(const void *state);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
