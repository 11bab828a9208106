/* SPDX-License-Identifier: Apache-2.0 */
/* Typed access to json-c trees. */
#include "protocol/base/value.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "protocol/base/containers.h"
#include "protocol/base/text.h"

json_object *hs_new_object(void) {
    return hs_allocated(json_object_new_object());
}

json_object *hs_new_array(void) {
    return hs_allocated(json_object_new_array_ext(4));
}

json_object *hs_new_text(const char *text) {
    return text ? hs_new_bytes(text, strlen(text)) : NULL;
}

json_object *hs_new_bytes(const void *bytes, size_t size) {
    HS_ASSERT(size <= INT_MAX);
    return hs_allocated(json_object_new_string_len(size ? bytes : "", (int)size));
}

json_object *hs_new_texts(char *const *texts) {
    json_object *array = hs_new_array();
    HS_FOREACH(text, texts)
        hs_push(array, hs_new_text(*text));
    return array;
}

const char *hs_value_text(json_object *value) {
    if (!json_object_is_type(value, json_type_string))
        return NULL;
    const char *text = json_object_get_string(value);
    return strlen(text) == (size_t)json_object_get_string_len(value) ? text : NULL;
}

bool hs_value_u64(json_object *value, uint64_t *ret) {
    const char *text = hs_value_text(value);
    if (text)
        return hs_text_to_u64(text, 10, ret) == 0;
    if (!json_object_is_type(value, json_type_int) || json_object_get_int64(value) < 0)
        return false;
    *ret = json_object_get_uint64(value);
    return true;
}

size_t hs_value_length(json_object *value) {
    return json_object_is_type(value, json_type_array) ? json_object_array_length(value) : 0;
}

json_object *hs_get(json_object *object, const char *key) {
    return json_object_object_get(object, key);
}

json_object *hs_get_object(json_object *object, const char *key) {
    json_object *value = hs_get(object, key);
    return json_object_is_type(value, json_type_object) ? value : NULL;
}

const char *hs_get_text(json_object *object, const char *key, const char *fallback) {
    const char *text = hs_value_text(hs_get(object, key));
    return text ? text : fallback;
}

uint64_t hs_get_u64(json_object *object, const char *key, uint64_t fallback) {
    uint64_t number;
    return hs_value_u64(hs_get(object, key), &number) ? number : fallback;
}

bool hs_get_bool(json_object *object, const char *key) {
    json_object *value = hs_get(object, key);
    return json_object_is_type(value, json_type_boolean) && json_object_get_boolean(value);
}

json_object *hs_set(json_object *object, const char *key, json_object *value) {
    hs_allocated(json_object_object_add(object, key, value) == 0 ? object : NULL);
    return value;
}

json_object *hs_push(json_object *array, json_object *value) {
    hs_allocated(json_object_array_add(array, value) == 0 ? array : NULL);
    return value;
}

void hs_set_text(json_object *object, const char *key, const char *text) {
    hs_set(object, key, hs_new_text(text));
}

void hs_set_format(json_object *object, const char *key, const char *format, ...) {
    HS_AUTO_FREE char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    hs_set_text(object, key, hs_allocated(length < 0 ? NULL : text));
}

void hs_set_u64(json_object *object, const char *key, uint64_t number) {
    hs_set(object, key, hs_allocated(json_object_new_uint64(number)));
}

void hs_set_bool(json_object *object, const char *key, bool flag) {
    hs_set(object, key, hs_allocated(json_object_new_boolean(flag)));
}

void hs_set_seed(json_object *object, uint64_t seed) {
    hs_set_u64(object, "seed", seed);
    hs_set_format(object, "seed_text", "%" PRIu64, seed);
}
