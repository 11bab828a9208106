/* SPDX-License-Identifier: Apache-2.0 */
/* JSON Schemas for the views: those of parameters follow from the table, and those of replies are in
 * schemas.json. That has a shorthand: "a|b" is either type, ["x"] a list of x, and a map an object, whose
 * members are required unless their names end in "?". A capitalised type is one of the file's records. */
#include <ctype.h>

#include "daemon/gateway/assets.h"
#include "daemon/gateway/views/view.h"
#include "protocol/base/text.h"

static json_object *of_type(const char *type) {
    json_object *schema = hs_new_object();
    hs_set_text(schema, "type", type);
    return schema;
}

/* One that may not fit in JavaScript's numbers can also be a decimal string. */
static json_object *number_schema(const hs_param *param) {
    json_object *number = of_type("integer");
    hs_set_u64(number, "minimum", param->min);
    if (param->max && param->max <= UINT32_MAX) {
        hs_set_u64(number, "maximum", param->max);
        return number;
    }
    json_object *schema = hs_new_object(), *either = hs_set(schema, "anyOf", hs_new_array());
    hs_push(either, number);
    hs_set_text(hs_push(either, of_type("string")), "pattern", "^[0-9]{1,20}$");
    return schema;
}

json_object *hs_param_schema(const hs_param *param) {
    json_object *schema;
    if (param->type == HS_PARAM_U64)
        schema = number_schema(param);
    else if (param->type == HS_PARAM_MAP)
        schema = param->members ? hs_params_schema(param->members) : of_type("object");
    else
        schema = of_type(param->type == HS_PARAM_BOOL ? "boolean" : "string");
    if (param->choices) {
        json_object *choices = hs_set(schema, "enum", hs_new_array());
        for (const char *const *choice = param->choices; *choice; choice++)
            hs_push(choices, hs_new_text(*choice));
    }
    hs_set_text(schema, "description", param->description);
    return schema;
}

static void add_member(json_object *schema, const char *name, json_object *member, bool required) {
    hs_set(hs_get(schema, "properties"), name, member);
    if (required)
        hs_push(hs_get(schema, "required") ?: hs_set(schema, "required", hs_new_array()), hs_new_text(name));
}

static json_object *object_schema(void) {
    json_object *schema = of_type("object");
    hs_set(schema, "properties", hs_new_object());
    return schema;
}

json_object *hs_params_schema(const hs_param *params) {
    json_object *schema = object_schema();
    hs_set_bool(schema, "additionalProperties", false);
    for (const hs_param *param = params; param && param->name; param++)
        add_member(schema, param->name, hs_param_schema(param), param->required);
    return schema;
}

static json_object *expand(json_object *records, json_object *shorthand);

static json_object *expand_name(json_object *records, const char *name) {
    if (!strchr(name, '|'))
        return isupper((unsigned char)name[0]) ? expand(records, hs_get(records, name)) : of_type(name);
    json_object *schema = hs_new_object(), *either = hs_set(schema, "anyOf", hs_new_array());
    HS_AUTO_FREE char *copy = hs_strdup(name);
    for (char *rest = copy, *one; (one = strsep(&rest, "|"));)
        hs_push(either, expand_name(records, one));
    return schema;
}

static json_object *expand(json_object *records, json_object *shorthand) {
    HS_ASSERT(shorthand);
    if (hs_value_text(shorthand))
        return expand_name(records, hs_value_text(shorthand));
    if (hs_value_length(shorthand) > 0) {
        json_object *schema = of_type("array");
        hs_set(schema, "items", expand(records, json_object_array_get_idx(shorthand, 0)));
        return schema;
    }
    json_object *schema = object_schema();
    json_object_object_foreach(shorthand, key, member) {
        HS_AUTO_FREE char *name = hs_strndup(key, strcspn(key, "?"));
        add_member(schema, name, expand(records, member), !hs_text_ends_with(key, "?"));
    }
    return schema;
}

json_object *hs_view_reply_schema(const hs_view *view) {
    HS_AUTO_VALUE json_object *file = json_tokener_parse(hs_view_assets[0].bytes);
    return expand(hs_get(file, "records"), hs_get(hs_get(file, "replies"), view->name));
}
