/* SPDX-License-Identifier: Apache-2.0 */
/* Cleans and cuts a whole tree, so that a field added to a view is safe without a thought for it here. */
#include "daemon/gateway/mcp/bound.h"

#include "protocol/base/alloc.h"
#include "protocol/base/json_text.h"
#include "protocol/base/text.h"

enum {
    SQUEEZED_CHARACTERS_MIN = 64, /* so that ids and hashes stay whole */
    SQUEEZED_ITEMS_START = 512,
    SQUEEZES_MAX = 10,
};

typedef struct text_rule {
    const char *key;
    size_t characters_max;
    hs_text_shape shape;
    bool keeps_end;
    bool is_whole; /* useless if cut, so never squeezed; whoever sets it bounds it */
} text_rule;

static const text_rule rules[] = {
    {"label", 500},
    {"message", 500},
    {"source", 200},
    {"state", 4000, HS_TEXT_BLOCK},
    {"stdout", 1500, HS_TEXT_BLOCK, .keeps_end = true},
    {"stderr", 1500, HS_TEXT_BLOCK, .keeps_end = true},
    {"detail", 4000, HS_TEXT_BLOCK},
    {"config_json", 8000},
    {"bundle", HS_MCP_RESULT_BYTES_MAX, HS_TEXT_BLOCK, .is_whole = true},
    {"explanation", 4000, HS_TEXT_BLOCK, .is_whole = true},
    {"guest_note", 1000, .is_whole = true},
    {"how_to_add", 4000, HS_TEXT_BLOCK, .is_whole = true},
};
static const text_rule other_text = {NULL, 2000}, key_text = {NULL, SQUEEZED_CHARACTERS_MIN};

static const text_rule *rule_for(const char *key) {
    for (size_t i = 0; i < HS_COUNT(rules); i++)
        if (hs_text_is(rules[i].key, key))
            return &rules[i];
    return &other_text;
}

static bool starts_character(char byte) {
    return (byte & 0xc0) != 0x80;
}

static size_t count_characters(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += starts_character(*text);
    return count;
}

static const char *skip_characters(const char *text, size_t count) {
    for (; *text && (count > 0 || !starts_character(*text)); text++)
        count -= starts_character(*text);
    return text;
}

/* Each squeeze halves the limits. */
static char *cut_text(const char *bytes, size_t size, const text_rule *rule, unsigned squeezes) {
    HS_AUTO_FREE char *text = hs_text_clean(bytes, size, rule->shape);
    size_t limit = HS_MAX(rule->characters_max >> (rule->is_whole ? 0 : squeezes), SQUEEZED_CHARACTERS_MIN);
    size_t count = count_characters(text);
    if (count <= limit)
        return HS_TAKE(text);
    if (rule->keeps_end)
        return hs_format("…%s", skip_characters(text, count - limit + 1));
    return hs_format("%.*s…", (int)(skip_characters(text, limit - 1) - text), text);
}

static json_object *copy(json_object *value, const text_rule *rule, unsigned squeezes);

static json_object *copy_array(json_object *array, const text_rule *rule, unsigned squeezes) {
    size_t items_max = squeezes ? (size_t)SQUEEZED_ITEMS_START >> (squeezes - 1) : SIZE_MAX;
    json_object *result = hs_new_array();
    HS_VALUE_FOREACH(item, array)
        if (item_index < items_max)
            hs_push(result, copy(item, rule, squeezes));
    return result;
}

static json_object *copy_object(json_object *object, unsigned squeezes) {
    json_object *result = hs_new_object();
    json_object_object_foreach(object, key, member) {
        HS_AUTO_FREE char *name = cut_text(key, strlen(key), &key_text, 0);
        hs_set(result, name, copy(member, rule_for(key), squeezes));
    }
    return result;
}

static json_object *copy(json_object *value, const text_rule *rule, unsigned squeezes) {
    if (json_object_is_type(value, json_type_array))
        return copy_array(value, rule, squeezes);
    if (json_object_is_type(value, json_type_object))
        return copy_object(value, squeezes);
    if (!json_object_is_type(value, json_type_string))
        return json_object_get(value);
    HS_AUTO_FREE char *text =
        cut_text(json_object_get_string(value), (size_t)json_object_get_string_len(value), rule, squeezes);
    return hs_new_text(text);
}

json_object *hs_mcp_fit(json_object *object, size_t bytes_max, bool *ret_cut) {
    for (unsigned squeezes = 0; squeezes <= SQUEEZES_MAX; squeezes++) {
        HS_AUTO_VALUE json_object *result = copy(object, &other_text, squeezes);
        if (hs_mcp_size(result) <= bytes_max)
            return HS_TAKE(result);
        *ret_cut = true;
    }
    return NULL;
}

size_t hs_mcp_size(json_object *value) {
    HS_AUTO_FREE char *text = hs_json_text(value, false);
    return strlen(text);
}
