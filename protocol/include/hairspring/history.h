/* SPDX-License-Identifier: Apache-2.0 */
/* Records what clients asked and saw, and checks whether a correct system could have done that.
 * For C99 and C++. Link with `pkg-config --libs hairspring-history`; a sim model links nothing.
 *
 *     hs_history *history = hs_history_new();
 *     hs_history_invoke(history, 0, "write", HS_NIL, hs_datum_integer(history, 1));
 *     hs_history_ok(history, 0, HS_NIL);
 *     hs_history_invoke(history, 1, "read", HS_NIL, HS_NIL);
 *     hs_history_ok(history, 1, hs_datum_integer(history, 2));
 *
 *     hs_history_options options = {.version = HS_HISTORY_VERSION, .model = "register", .explain = true};
 *     const hs_history_result *result = hs_history_check(history, &options);
 *     if (result->verdict != HS_HISTORY_VALID)
 *         puts(result->message);
 *     hs_history_free(history);
 *
 * One thread at a time may use a history. Different histories share nothing. */
#ifndef HAIRSPRING_HISTORY_H
#define HAIRSPRING_HISTORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Names the layout of these structs. Later versions only add fields, and keep reading older structs. */
#define HS_HISTORY_VERSION 1

typedef struct hs_history hs_history;

hs_history *hs_history_new(void);
void hs_history_free(hs_history *history);

/* Forgets the operations, the error and the result. Data stay good, and memory is kept for the next use. */
void hs_history_clear(hs_history *history);

/* ---- Data ---- */

/* A key, argument or result. It belongs to the history that made it, where equal data have equal handles,
 * so == compares them. Data of different kinds are never equal. */
typedef uint32_t hs_datum;

#define HS_NIL ((hs_datum)0)
#define HS_FALSE ((hs_datum)1)
#define HS_TRUE ((hs_datum)2)

typedef enum hs_datum_kind {
    HS_DATUM_NIL,
    HS_DATUM_BOOLEAN,
    HS_DATUM_INTEGER,
    HS_DATUM_FLOAT,
    HS_DATUM_STRING,
    HS_DATUM_KEYWORD, /* its text lacks the colon */
    HS_DATUM_SYMBOL,  /* anything else that is known by its spelling, such as a huge number */
    HS_DATUM_VECTOR,
    HS_DATUM_SET,
    HS_DATUM_MAP,
} hs_datum_kind;

/* These copy what they are given. A set drops repeats. A map's items are its keys, each followed by its
 * value; of equal keys the last counts. */
hs_datum hs_datum_integer(hs_history *history, int64_t number);
hs_datum hs_datum_float(hs_history *history, double number);
hs_datum hs_datum_string(hs_history *history, const char *text, size_t length);
hs_datum hs_datum_keyword(hs_history *history, const char *text, size_t length);
hs_datum hs_datum_symbol(hs_history *history, const char *text, size_t length);
hs_datum hs_datum_vector(hs_history *history, const hs_datum *items, size_t count);
hs_datum hs_datum_set(hs_history *history, const hs_datum *items, size_t count);
hs_datum hs_datum_map(hs_history *history, const hs_datum *items, size_t count);

hs_datum_kind hs_datum_kind_of(const hs_history *history, hs_datum datum);

/* For a datum of another kind these give 0, "" and no items. Pointers last as long as the history. */
int64_t hs_datum_as_integer(const hs_history *history, hs_datum datum);
double hs_datum_as_float(const hs_history *history, hs_datum datum);

/* Of a string, keyword or symbol; it ends in a NUL. length may be NULL. */
const char *hs_datum_text(const hs_history *history, hs_datum datum, size_t *length);

/* Of a vector, set or map. A map has twice as many items as keys. */
const hs_datum *hs_datum_items(const hs_history *history, hs_datum datum, size_t *count);

/* Whether datum is the string, keyword or symbol with this text. */
bool hs_datum_is(const hs_history *history, hs_datum datum, const char *text);

/* Writes datum as one line of EDN, with control characters escaped. What does not fit in size bytes ends
 * in "...". Returns text. */
const char *hs_datum_format(const hs_history *history, hs_datum datum, char *text, size_t size);

/* ---- Operations ---- */

typedef enum hs_history_type {
    HS_HISTORY_INVOKE, /* opens an operation; as an outcome: never completed, which counts as INFO */
    HS_HISTORY_OK,     /* it took effect once, between the two events */
    HS_HISTORY_FAIL,   /* it had no effect */
    HS_HISTORY_INFO,   /* it may take effect at any time after its invocation, or never */
} hs_history_type;

/* Events count in the order in which they are added, whatever their times. A process has one operation
 * open at a time. Each key is an object of its own; HS_NIL is a key like any other.
 *
 * These return false for an event that makes no sense. hs_history_error then says why, and every check
 * gives HS_HISTORY_ERROR, so a caller need not look at each. */
bool hs_history_invoke(hs_history *history, int64_t process, const char *function, hs_datum key,
                       hs_datum argument);
bool hs_history_ok(hs_history *history, int64_t process, hs_datum result);
bool hs_history_fail(hs_history *history, int64_t process);
bool hs_history_info(hs_history *history, int64_t process);

typedef struct hs_history_event {
    uint32_t version; /* HS_HISTORY_VERSION */
    hs_history_type type;
    int64_t process;
    hs_datum function; /* a keyword or a string; a completion may leave this and key HS_NIL */
    hs_datum key;
    hs_datum value;
    uint32_t line;   /* where a file has it, for messages; 0 for none */
    int64_t time_ns; /* a history whose times are all 0 has none */
} hs_history_event;

/* The general form of the four calls above. */
bool hs_history_add(hs_history *history, const hs_history_event *event);

/* Why the first refused event was refused, starting with its line or its number; or NULL. */
const char *hs_history_error(const hs_history *history);

typedef struct hs_history_mark {
    uint32_t position; /* among the events, from 0; UINT32_MAX for a completion that never came */
    uint32_t line;
    int64_t time_ns;
} hs_history_mark;

typedef struct hs_history_op {
    int64_t process;
    hs_history_type outcome;
    hs_datum function; /* always a keyword */
    hs_datum key;
    hs_datum argument; /* the invocation's value */
    hs_datum result;   /* the completion's value; a model may trust it only if the outcome is OK */
    hs_history_mark invoked, completed;
} hs_history_op;

/* Operations are numbered from 0 in the order of their invocations. A pointer lasts until the next event. */
size_t hs_history_count(const hs_history *history);
const hs_history_op *hs_history_operation(const hs_history *history, size_t index);

/* ---- A sequential model of your own ---- */

/* Says what one object does when its operations come one at a time. Callbacks depend only on their
 * arguments, and may run on several threads at once. Only version, state_size and step are required. */
typedef struct hs_history_model {
    uint32_t version; /* HS_HISTORY_VERSION */

    /* A state is this many bytes, aligned as malloc aligns, and is copied and compared as bytes, padding
     * included. It may hold data, but no pointers. */
    size_t state_size;

    /* Turns zeroed bytes into the first state. Default: all zeroes. */
    void (*init)(void *state);

    /* Performs the operation in place, or returns false if it cannot happen in this state with this result.
     * Unless its outcome is HS_HISTORY_OK, nobody saw its result, so any will do. Failed operations never
     * come here. */
    bool (*step)(void *state, const hs_history *history, const hs_history_op *operation);

    /* Returns NULL, or why the model does not understand the operation, which makes the check an error. */
    const char *(*refuse)(const hs_history *history, const hs_history_op *operation);

    /* Whether the operation leaves every state in which it can happen as it was. Saying so speeds up the
     * search a great deal, and lets an explanation drop the operation. */
    bool (*is_read_only)(const hs_history *history, const hs_history_op *operation);

    /* What the operation returns in this state, for explanations. Runs on the caller's thread.
     * Default: whichever of the history's arguments and results step accepts. */
    hs_datum (*result)(const void *state, hs_history *history, const hs_history_op *operation);
} hs_history_model;

/* The one symbol that a file given to `hairspringctl history --model` defines. */
extern const hs_history_model hairspring_history_model;

/* ---- Checking ---- */

typedef enum hs_consistency {
    HS_CONSISTENCY_DEFAULT,      /* linearizable, except that set-full allows stale reads */
    HS_CONSISTENCY_LINEARIZABLE, /* keeps A before B whenever A completed before B was invoked */
    HS_CONSISTENCY_SEQUENTIAL,   /* keeps only each process's own order; not for set-full or counter */
} hs_consistency;

/* Set version, and model or own_model. Leave the rest zero for the defaults. */
typedef struct hs_history_options {
    uint32_t version;  /* HS_HISTORY_VERSION */
    const char *model; /* one of hs_history_model_names */
    const hs_history_model *own_model;
    hs_consistency consistency;
    hs_datum initial; /* what a register, a key of kv or a counter holds at first */
    bool explain;     /* whether to fill in the explanation of an invalid history */

    /* Running out of one of these gives HS_HISTORY_UNKNOWN. Only steps run out at the same point each time.
     */
    uint64_t time_ms_max;      /* default: no limit */
    uint64_t steps_max;        /* for each key; default: no limit */
    uint64_t memory_bytes_max; /* for the searches; default: half of the machine's */

    unsigned threads; /* at most; default: one for each core that the caller may use */

    /* Asked now and then, on one thread at a time; true gives HS_HISTORY_UNKNOWN. */
    bool (*cancelled)(void *context);
    void *context;
} hs_history_options;

/* The built-in models. The list ends in NULL. */
const char *const *hs_history_model_names(void);

/* The numbers are the exit codes of `hairspringctl history`. */
typedef enum hs_history_verdict {
    HS_HISTORY_VALID,
    HS_HISTORY_INVALID,
    HS_HISTORY_ERROR,   /* the options, an event or an operation made no sense */
    HS_HISTORY_UNKNOWN, /* a budget ran out, or nothing could be judged */
} hs_history_verdict;

/* A small part of an invalid history that is invalid for the same reason. Operations are given by number. */
typedef struct hs_history_explanation {
    const uint32_t *operations; /* ascending */
    size_t operation_count;

    uint32_t culprit; /* the one among them that cannot be placed */

    /* A legal order for those among them that have to come first; empty for set-full and counter. */
    const uint32_t *order;
    size_t order_count;

    /* Up to 16 results with which the culprit could have been placed in the whole history; there may be
     * others. None for an operation without a result, such as an acquire, and for set-full. For a counter,
     * the lowest and the highest. */
    const hs_datum *could_return;
    size_t could_return_count;

    bool complete; /* false if a budget cut short the shrinking or the list of results */
} hs_history_explanation;

typedef struct hs_set_full_element {
    hs_datum key, element;
    uint32_t add; /* an operation, as are known and read; UINT32_MAX for none */

    /* Lost or stale: the operation whose completion made it known, and the last read that lacks it.
     * Duplicated: both are the first read that holds it most often. */
    uint32_t known, read;
    uint32_t copies;     /* if duplicated */
    uint64_t latency_ms; /* if lost or stale */
} hs_set_full_element;

/* Counts are summed over the keys. */
typedef struct hs_set_full_report {
    size_t attempt_count, stable_count, lost_count, never_read_count, stale_count, duplicated_count;

    /* Each has as many entries as its count says. Stale ones come worst first, the rest as they were added.
     */
    const hs_set_full_element *lost, *never_read, *stale, *duplicated;

    /* The quantiles 0, 0.5, 0.95, 0.99 and 1, if there is a stable or a lost element. */
    uint64_t stable_latency_ms[5], lost_latency_ms[5];
} hs_set_full_report;

typedef struct hs_history_result {
    hs_history_verdict verdict;

    /* A fixed word for programs; "" if valid.
     * Invalid: "not-linearizable", "not-sequential", "lost", "duplicated", "stale", "out-of-bounds".
     * Unknown: "time", "steps", "memory", "cancelled", "nothing-to-judge".
     * Error: "options", "event", "operation". */
    const char *reason;
    const char *message; /* one line for people */

    hs_datum key;     /* if invalid, and not for sequential consistency: a key at fault */
    size_t key_count; /* how many keys the history has */
    uint64_t steps;   /* how much searching it took */

    /* How many ok operations the model could have refused: a read, but not a plain write. With none, a
     * history is still linearizable, as every history is at its start. */
    size_t judged_count;

    const hs_history_explanation *explanation; /* if invalid and asked for */
    const hs_set_full_report *set_full;        /* for that model, unless the verdict is an error */
} hs_history_result;

/* Never NULL. The result lasts until the history is next checked, cleared or freed.
 * States are compared exactly, so no hash collision can change a verdict. */
const hs_history_result *hs_history_check(hs_history *history, const hs_history_options *options);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
