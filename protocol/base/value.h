/* SPDX-License-Identifier: Apache-2.0 */
/* Messages in memory are json-c trees, whether they travel as msgpack or print as JSON.
 * The getters check types, which json-c's own do not, and accept a NULL or non-object parent.
 * What they return is borrowed from the tree. */
#pragma once

#include <json.h>

#include "protocol/base/macro.h"

HS_DEFINE_CLEANUP(json_object *, json_object_put)
#define HS_AUTO_VALUE HS_CLEANUP(json_object_putp)

json_object *hs_new_object(void);
json_object *hs_new_array(void);
json_object *hs_new_text(const char *text); /* NULL gives null */
json_object *hs_new_bytes(const void *bytes, size_t size);
json_object *hs_new_texts(char *const *texts); /* from an array of strings */

/* NULL unless value is a string with no NUL inside. */
const char *hs_value_text(json_object *value);
/* Accepts an integer from 0 up, or the same as a decimal string. */
bool hs_value_u64(json_object *value, uint64_t *ret);
/* 0 unless value is an array. */
size_t hs_value_length(json_object *value);

json_object *hs_get(json_object *object, const char *key);
json_object *hs_get_object(json_object *object, const char *key);
const char *hs_get_text(json_object *object, const char *key, const char *fallback);
uint64_t hs_get_u64(json_object *object, const char *key, uint64_t fallback);
bool hs_get_bool(json_object *object, const char *key);

/* hs_set and hs_push take ownership of value, and return it for further filling. */
json_object *hs_set(json_object *object, const char *key, json_object *value);
json_object *hs_push(json_object *array, json_object *value);
void hs_set_text(json_object *object, const char *key, const char *text);
HS_PRINTF(3, 4) void hs_set_format(json_object *object, const char *key, const char *format, ...);
void hs_set_u64(json_object *object, const char *key, uint64_t number);
void hs_set_bool(json_object *object, const char *key, bool flag);
/* Sets "seed", and "seed_text" for readers whose numbers stop at 2^53. */
void hs_set_seed(json_object *object, uint64_t seed);

/* Declares item as each element in turn. Anything but an array is empty. `break` leaves the loop. */
#define HS_VALUE_FOREACH(item, array)                                                                        \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                             \
        for (json_object * (item); item##_index < hs_value_length(array) &&                                  \
                                   ((item) = json_object_array_get_idx(array, item##_index), true);          \
             item##_index++)
