/* SPDX-License-Identifier: Apache-2.0 */
/* Describes a state machine to Hairspring. For C99 and C++; there is no library to link.
 *
 * A model is a C file or a shared object that defines hairspring_model. The smallest is:
 *
 *     static void actions(const void *state, hs_actions *enabled) { hs_offer(enabled, 1); }
 *     static void apply(void *state, hs_action action) { *(int *)state += (int)action; }
 *     static bool is_small(const void *state) { return *(const int *)state < 3; }
 *
 *     const hs_model hairspring_model = {
 *         .version = HS_MODEL_VERSION,
 *         .state_size = sizeof(int),
 *         .actions = actions,
 *         .apply = apply,
 *         .properties = {{.name = "the count stays small", .holds = is_small}},
 *     };
 *
 * Hairspring copies states and returns to them in any order, so a callback must depend only on its
 * arguments and the parameters: no rand(), no clock, no global that changes. Whatever could go either
 * way is two actions. `hairspringctl doctor` checks this. Callbacks may run on several threads at once,
 * each on a state of its own. */
#ifndef HAIRSPRING_MODEL_H
#define HAIRSPRING_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Names the layout of these structs. Later versions only add fields, and keep loading older models. */
#define HS_MODEL_VERSION 1

#define HS_PROPERTIES_MAX 64
#define HS_PARAMETERS_MAX 16

/* Something that can happen next, in any encoding that suits the model. */
typedef uint64_t hs_action;

/* The actions that are enabled in one state. Fill it with hs_offer. */
typedef struct hs_actions {
    size_t count;
    size_t capacity; /* offering more is reported as an error */
    hs_action *items;
} hs_actions;

static inline void hs_offer(hs_actions *enabled, hs_action action) {
    size_t at = enabled->count++;
    if (at < enabled->capacity)
        enabled->items[at] = action;
}

typedef enum hs_property_kind {
    HS_ALWAYS,     /* holds in every state; the default */
    HS_SOMETIMES,  /* holds in at least one reachable state; `check` fails if there is none */
    HS_EVENTUALLY, /* holds somewhere on every path; `check` judges cycles, `test` only dead ends */
} hs_property_kind;

typedef struct hs_property {
    const char *name; /* unique; it identifies the failure in reports and bundles */
    bool (*holds)(const void *state);
    hs_property_kind kind;
} hs_property;

/* A number that sizes or varies the model. */
typedef struct hs_parameter {
    const char *name;
    int64_t *value; /* the model's own variable, which holds the default; fixed before configure runs */
    int64_t min, max;
    const char *const *value_names; /* optional: a name for each of min..max */
    const char *description;
} hs_parameter;

/* Only version, state_size, actions, apply and one property are required. Leave the rest zero. */
typedef struct hs_model {
    uint32_t version; /* HS_MODEL_VERSION */

    /* A state is this many bytes, aligned as malloc aligns. It is copied and hashed as bytes, padding
     * included, unless the model sets clone, free and hash. */
    size_t state_size;

    /* Turns zeroed bytes into initial state number index. Default: all zeroes. */
    void (*init)(void *state, size_t index);

    /* Offers each action that can happen in state, in an order that depends only on state. */
    void (*actions)(const void *state, hs_actions *enabled);

    /* Performs, in place, an action that was offered in this state. */
    void (*apply)(void *state, hs_action action);

    /* The list ends at the first empty entry. */
    hs_property properties[HS_PROPERTIES_MAX];

    /* ---- Reports ---- */

    /* Write one line, as snprintf does. An action's state is the one it was offered in.
     * Defaults: the action's number, and the state's first bytes. */
    void (*action_label)(const void *state, hs_action action, char *text, size_t size);
    void (*state_label)(const void *state, char *text, size_t size);

    /* What a bundle records for an action. It differs between the actions of one state, and keeps its
     * meaning when earlier steps are removed: "deliver message 7", not "deliver the third in the queue".
     * Default: the action itself. */
    uint64_t (*action_id)(const void *state, hs_action action);

    /* ---- Search ---- */

    /* Equal for states that are alike enough to count as one situation. The search heads for signatures
     * that it has not seen, so leave out clocks and counters that only grow. It steers, and never decides
     * a verdict. Default: the state's hash. */
    uint64_t (*signature)(const void *state);

    /* How many initial states there are. Default: 1. */
    size_t initial_count;

    /* A step to a state for which this is false is not taken. Default: no boundary. */
    bool (*within_boundary)(const void *state);

    /* In place of apply, where only performing an action shows whether it is a step at all (an ignored
     * message, say). On false the state is discarded, as if the action had not been offered. */
    bool (*try_apply)(void *state, hs_action action);

    /* ---- States that own memory; these are never moved once made ---- */

    /* Makes the zeroed bytes at copy a deep copy of state. */
    void (*clone)(void *copy, const void *state);

    /* Releases what a state owns, but not its own bytes. */
    void (*free)(void *state);

    /* The exact fingerprint: states with equal hashes are taken to be the same state, so it covers
     * everything that the state means, and no address. Required with clone. Default: of the bytes. */
    uint64_t (*hash)(const void *state);

    /* ---- Families of models ---- */

    /* The list ends at the first empty entry. --param NAME=VALUE sets one. */
    hs_parameter parameters[HS_PARAMETERS_MAX];

    /* Runs once, before any other callback, on a copy of this struct, and may change any field of it:
     * state_size for the parameters, say. Returns NULL, or why the model cannot run. */
    const char *(*configure)(struct hs_model *model);

    /* ---- Read only by `hairspringctl check` ---- */

    /* Rewrites state as the one representative of all states that are symmetric to it. For --symmetry. */
    void (*canonicalize)(void *state);

    /* Whether a state with no enabled action is a proper end, and not a deadlock. For --deadlock.
     * Default: none is. */
    bool (*is_final)(const void *state);
} hs_model;

/* The one symbol that a model defines. */
extern __attribute__((visibility("default"))) const hs_model hairspring_model;

/* Makes an action id, a signature or a hash from several numbers: 64-bit FNV-1a over each as eight
 * little-endian bytes. Start from HS_ID_EMPTY and add them one by one, or give hs_id an array. */
#define HS_ID_EMPTY UINT64_C(0xcbf29ce484222325)

static inline uint64_t hs_id_add(uint64_t id, uint64_t number) {
    const uint64_t prime = UINT64_C(0x100000001b3);
    /* The same result for the usual small number, whose seven zero bytes only multiply. */
    if (number <= 0xff)
        return (id ^ number) * (prime * prime * prime * prime * prime * prime * prime * prime);
    for (int shift = 0; shift < 64; shift += 8)
        id = (id ^ ((number >> shift) & 0xff)) * prime;
    return id;
}

static inline uint64_t hs_id(const uint64_t *numbers, size_t count) {
    uint64_t id = HS_ID_EMPTY;
    for (size_t i = 0; i < count; i++)
        id = hs_id_add(id, numbers[i]);
    return id;
}

#ifdef __cplusplus
}
#endif

#endif
