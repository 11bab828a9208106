/* SPDX-License-Identifier: Apache-2.0 */
/* Reading, writing and freeing a struct by its table of keys. */
#include "protocol/job/keys.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "protocol/base/containers.h"
#include "protocol/base/suggest.h"
#include "protocol/base/text.h"

enum {
    PAIRS_MAX = 4096
};

/* The field of an object that a key describes. */
#define FIELD(type, object, key) (*(__typeof__(type) *)((char *)(object) + (key)->offset))

static const char *const expectations[] = {
    [HS_KEY_BOOL] = "true or false",
    [HS_KEY_NUMBER] = "a whole number, 0 or more",
    [HS_KEY_SIZE] = "a number of bytes, or a size such as \"512M\" or \"2G\"",
    [HS_KEY_REAL] = "a number",
    [HS_KEY_TEXT] = "a string",
    [HS_KEY_ENUM] = "a string",
    [HS_KEY_TEXTS] = "an array of strings, such as [\"one\", \"two\"]",
    [HS_KEY_PAIRS] = "a table of strings, such as { NAME = \"value\" }",
    [HS_KEY_TABLE] = "a table",
};

/* The value is not shown, since it may be a secret. */
static int wrong_type(const hs_key *key, hs_error *err) {
    return hs_error_say(err, -EINVAL, "'%s' must be %s", key->name, expectations[key->type]);
}

static int check_range(const hs_key *key, bool in_range, hs_error *err) {
    if (in_range)
        return 0;
    if (key->max == 0)
        return hs_error_say(err, -ERANGE, "'%s' must be at least %" PRIu64, key->name, key->min);
    return hs_error_say(err, -ERANGE, "'%s' must be from %" PRIu64 " to %" PRIu64, key->name, key->min,
                        key->max);
}

/* Digits, then K, M, G or T with an optional B or iB. All are powers of 1024. */
static bool parse_size(const char *text, uint64_t *ret) {
    static const char units[] = "KMGT";
    size_t digit_count = strspn(text, "0123456789");
    HS_AUTO_FREE char *digits = hs_strndup(text, digit_count);
    const char *suffix = text + digit_count + strspn(text + digit_count, " ");
    const char *unit = *suffix ? strchr(units, toupper((unsigned char)*suffix)) : NULL;
    uint64_t count;
    if (!unit || (suffix[1] && strcasecmp(suffix + 1, "B") != 0 && strcasecmp(suffix + 1, "iB") != 0))
        return false;
    return hs_text_to_u64(digits, 10, &count) == 0 &&
           !__builtin_mul_overflow(count, HS_KIB << (10 * (unit - units)), ret);
}

static int read_number(const hs_key *key, json_object *value, uint64_t *field, hs_error *err) {
    const char *text = hs_value_text(value);
    if (!hs_value_u64(value, field) && !(key->type == HS_KEY_SIZE && text && parse_size(text, field)))
        return wrong_type(key, err);
    return check_range(key, *field >= key->min && (key->max == 0 || *field <= key->max), err);
}

static int read_real(const hs_key *key, json_object *value, double *field, hs_error *err) {
    if (!json_object_is_type(value, json_type_double) && !json_object_is_type(value, json_type_int))
        return wrong_type(key, err);
    *field = json_object_get_double(value);
    return check_range(key, *field >= (double)key->min && (key->max == 0 || *field <= (double)key->max), err);
}

/* Returns the index of text among the key's words. */
static int find_word(const hs_key *key, const char *text, hs_error *err) {
    hs_suggestion guess = {.typed = text};
    char list[HS_ERROR_BYTES_MAX / 2] = "";
    for (int i = 0; key->words[i]; i++) {
        if (hs_text_is(text, key->words[i]))
            return i;
        hs_suggest(&guess, key->words[i]);
        const char *joint = i == 0 ? "" : key->words[i + 1] ? ", " : " or ";
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s", joint, key->words[i]);
    }
    HS_AUTO_FREE char *shown = hs_text_line(text);
    return hs_error_say(err, -EINVAL, "'%s' must be %s, not '%.80s'%s", key->name, list, shown, guess.hint);
}

static int read_text(const hs_key *key, json_object *value, void *object, hs_error *err) {
    const char *text = hs_value_text(value);
    if (!text)
        return wrong_type(key, err);
    int index = key->words ? find_word(key, text, err) : 0;
    if (index < 0)
        return index;
    if (key->type == HS_KEY_ENUM)
        FIELD(unsigned, object, key) = (unsigned)index;
    else
        FIELD(char *, object, key) = hs_strdup(text);
    return 0;
}

static int read_texts(const hs_key *key, json_object *value, char ***field, hs_error *err) {
    if (!json_object_is_type(value, json_type_array))
        return wrong_type(key, err);
    HS_VALUE_FOREACH(item, value) {
        if (!hs_value_text(item))
            return hs_error_say(err, -EINVAL, "item %zu of '%s' must be a string, with no NUL in it",
                                item_index + 1, key->name);
        arrput(*field, hs_strdup(hs_value_text(item)));
    }
    return 0;
}

static int read_pairs(const hs_key *key, json_object *value, hs_pair **field, json_object **ret_culprit,
                      hs_error *err) {
    if (!json_object_is_type(value, json_type_object))
        return wrong_type(key, err);
    if (json_object_object_length(value) > PAIRS_MAX)
        return hs_error_say(err, -E2BIG, "'%s' has more than %d entries", key->name, PAIRS_MAX);
    json_object_object_foreach(value, name, item) {
        if (!hs_value_text(item) && !(key->takes_numbers && json_object_is_type(item, json_type_int))) {
            HS_AUTO_FREE char *shown = hs_text_line(name);
            *ret_culprit = item;
            return hs_error_say(err, -EINVAL, "'%s.%.80s' must be a string; put its value in quotes",
                                key->name, shown);
        }
        hs_pairs_set(field, name, json_object_get_string(item));
    }
    return 0;
}

static int read_key(const hs_key *key, json_object *value, void *object, json_object **ret_culprit,
                    hs_error *err) {
    switch (key->type) {
    case HS_KEY_BOOL:
        FIELD(bool, object, key) = json_object_get_boolean(value);
        return json_object_is_type(value, json_type_boolean) ? 0 : wrong_type(key, err);
    case HS_KEY_NUMBER:
    case HS_KEY_SIZE:
        return read_number(key, value, &FIELD(uint64_t, object, key), err);
    case HS_KEY_REAL:
        return read_real(key, value, &FIELD(double, object, key), err);
    case HS_KEY_TEXT:
    case HS_KEY_ENUM:
        return read_text(key, value, object, err);
    case HS_KEY_TEXTS:
        return read_texts(key, value, &FIELD(char **, object, key), err);
    case HS_KEY_PAIRS:
        return read_pairs(key, value, &FIELD(hs_pair *, object, key), ret_culprit, err);
    case HS_KEY_TABLE:
        if (value && !json_object_is_type(value, json_type_object))
            return wrong_type(key, err);
        if (hs_keys_read(key->keys, value, &FIELD(char, object, key), ret_culprit, err) < 0)
            return hs_error_prefix(err, "%s", key->name);
        return 0;
    default:
        return 0;
    }
}

static void set_fallback(const hs_key *key, void *object) {
    if (key->type == HS_KEY_BOOL)
        FIELD(bool, object, key) = key->fallback;
    else if (key->type == HS_KEY_NUMBER || key->type == HS_KEY_SIZE)
        FIELD(uint64_t, object, key) = key->fallback;
    else if (key->type == HS_KEY_REAL)
        FIELD(double, object, key) = (double)key->fallback;
    else if (key->type == HS_KEY_ENUM)
        FIELD(unsigned, object, key) = (unsigned)key->fallback;
    else if (key->type == HS_KEY_TEXT && key->fallback_text)
        FIELD(char *, object, key) = hs_strdup(key->fallback_text);
}

static const hs_key *find_key(const hs_key *keys, const char *name) {
    for (const hs_key *key = keys; key->name; key++)
        if (hs_text_is(key->name, name))
            return key;
    return NULL;
}

static int unknown_key(const hs_key *keys, const char *name, hs_error *err) {
    HS_AUTO_FREE char *shown = hs_text_line(name);
    hs_suggestion guess = {.typed = name};
    for (const hs_key *key = keys; key->name; key++) {
        if (key->keys && find_key(key->keys, name))
            return hs_error_say(err, -EINVAL, "unknown key '%s'; did you mean '%s.%s'?", name, key->name,
                                name);
        hs_suggest(&guess, key->name);
    }
    return hs_error_say(err, -EINVAL, "unknown key '%.80s'%s", shown, guess.hint);
}

/* These come first, since a misspelt key explains a missing one. */
static int refuse_unknown_keys(const hs_key *keys, json_object *table, json_object **ret_culprit,
                               hs_error *err) {
    if (!json_object_is_type(table, json_type_object))
        return hs_error_say(err, -EINVAL, "expected a table of keys");
    json_object_object_foreach(table, name, value) {
        *ret_culprit = value;
        if (!find_key(keys, name))
            return unknown_key(keys, name, err);
    }
    return 0;
}

int hs_keys_read(const hs_key *keys, json_object *table, void *object, json_object **ret_culprit,
                 hs_error *err) {
    *ret_culprit = table;
    int r = table ? refuse_unknown_keys(keys, table, ret_culprit, err) : 0;
    for (const hs_key *key = keys; r >= 0 && key->name; key++) {
        json_object *value = hs_get(table, key->name);
        *ret_culprit = value ? value : table;
        if (value || key->type == HS_KEY_TABLE)
            r = read_key(key, value, object, ret_culprit, err);
        else if (key->required)
            r = hs_error_say(err, -EINVAL, "'%s' is missing", key->name);
        else
            set_fallback(key, object);
    }
    return r;
}

static json_object *write_pairs(const hs_pair *pairs) {
    json_object *table = hs_new_object();
    HS_FOREACH(pair, pairs)
        hs_set_text(table, pair->name, pair->value);
    return table;
}

/* NULL if there is nothing to write. */
static json_object *write_key(const hs_key *key, const void *object) {
    switch (key->type) {
    case HS_KEY_BOOL:
        return hs_allocated(json_object_new_boolean(FIELD(bool, object, key)));
    case HS_KEY_NUMBER:
    case HS_KEY_SIZE:
        if (key->may_be_unset && FIELD(uint64_t, object, key) == key->fallback)
            return NULL;
        return hs_allocated(json_object_new_uint64(FIELD(uint64_t, object, key)));
    case HS_KEY_REAL:
        return hs_allocated(json_object_new_double(FIELD(double, object, key)));
    case HS_KEY_TEXT:
        return hs_new_text(FIELD(char *, object, key));
    case HS_KEY_ENUM:
        return hs_new_text(key->words[FIELD(unsigned, object, key)]);
    case HS_KEY_TEXTS:
        return FIELD(char **, object, key) ? hs_new_texts(FIELD(char **, object, key)) : NULL;
    case HS_KEY_PAIRS:
        return FIELD(hs_pair *, object, key) ? write_pairs(FIELD(hs_pair *, object, key)) : NULL;
    case HS_KEY_TABLE:
        return hs_keys_write(key->keys, &FIELD(char, object, key));
    default:
        return NULL;
    }
}

json_object *hs_keys_write(const hs_key *keys, const void *object) {
    json_object *table = hs_new_object();
    for (const hs_key *key = keys; key->name; key++) {
        json_object *value = write_key(key, object);
        if (value)
            hs_set(table, key->name, value);
    }
    return table;
}

void hs_keys_done(const hs_key *keys, void *object) {
    for (const hs_key *key = keys; key->name; key++)
        if (key->type == HS_KEY_TEXT)
            free(HS_TAKE(FIELD(char *, object, key)));
        else if (key->type == HS_KEY_TEXTS)
            hs_texts_free(HS_TAKE(FIELD(char **, object, key)));
        else if (key->type == HS_KEY_PAIRS)
            hs_pairs_free(HS_TAKE(FIELD(hs_pair *, object, key)));
        else if (key->type == HS_KEY_TABLE)
            hs_keys_done(key->keys, &FIELD(char, object, key));
}
