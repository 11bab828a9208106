/* SPDX-License-Identifier: Apache-2.0 */
/* A table of keys describes a struct once. Checking, defaults, suggestions, writing and freeing all
 * follow from it. A row with no name ends the table. */
#pragma once

#include "protocol/base/error.h"
#include "protocol/base/value.h"
#include "protocol/job/pairs.h"

typedef enum hs_key_type {
    HS_KEY_BOOL,   /* bool */
    HS_KEY_NUMBER, /* uint64_t, from an integer or a decimal string */
    HS_KEY_SIZE,   /* uint64_t, from those or a string such as "512M" */
    HS_KEY_REAL,   /* double */
    HS_KEY_TEXT,   /* char * */
    HS_KEY_ENUM,   /* an enum, from one of words */
    HS_KEY_TEXTS,  /* an array of strings */
    HS_KEY_PAIRS,  /* a sorted array of hs_pair, from a table of strings */
    HS_KEY_TABLE,  /* a struct inside this one, described by keys */
    HS_KEY_OTHER,  /* no field: the caller reads it */
} hs_key_type;

typedef struct hs_key {
    const char *name;
    hs_key_type type;
    size_t offset;
    bool required;
    bool may_be_unset;         /* the fallback means "not set", and is never written */
    bool takes_numbers;        /* a pair's value may be an integer too, which becomes text */
    uint64_t fallback;         /* for a bool, number, size, real or enum */
    const char *fallback_text; /* for text */
    uint64_t min, max;         /* a max of 0 is no bound */
    const char *const *words;  /* the only values that text or an enum may have; NULL ends them */
    const struct hs_key *keys;
    unsigned tags; /* the table's owner gives them a meaning */
} hs_key;

/* The start of a row for a key named after its field. */
#define HS_KEY(owner, field, key_type) .name = #field, .type = (key_type), .offset = offsetof(owner, field)

/* Checks table, where NULL is an empty one, and fills the zeroed *object from it. An unknown key is an
 * error. After a failure *object still needs hs_keys_done, and *ret_culprit is the value at fault, or
 * the table that lacks one: see hs_toml_blame. */
int hs_keys_read(const hs_key *keys, json_object *table, void *object, json_object **ret_culprit,
                 hs_error *err);

/* The inverse, less empty lists and what is unset. */
json_object *hs_keys_write(const hs_key *keys, const void *object);

/* Frees what the fields own. */
void hs_keys_done(const hs_key *keys, void *object);
