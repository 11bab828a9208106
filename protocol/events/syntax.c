/* SPDX-License-Identifier: Apache-2.0 */
/* json-c does the parsing, with a tokener that is kept from line to line. */
#include "protocol/events/syntax.h"

#include "protocol/base/alloc.h"
#include "protocol/base/text.h"

enum {
    DEPTH_MAX = 128
};

static int parse(const char *text, size_t size, int flags, json_object **ret, hs_error *err) {
    static _Thread_local json_tokener *tokener;
    tokener = tokener ?: hs_allocated(json_tokener_new_ex(DEPTH_MAX));
    json_tokener_set_flags(tokener, flags);
    *ret = json_tokener_parse_ex(tokener, text, (int)size);
    enum json_tokener_error error = json_tokener_get_error(tokener);
    size_t used = json_tokener_get_parse_end(tokener);
    json_tokener_reset(tokener);

    if (error == json_tokener_continue)
        return hs_error_say(err, -EBADMSG, "its JSON is cut short");
    if (error != json_tokener_success)
        return hs_error_say(err, -EBADMSG, "its JSON is malformed: %s", json_tokener_error_desc(error));
    if (used < size)
        return hs_error_say(err, -EBADMSG, "text follows its JSON");
    return json_object_is_type(*ret, json_type_object)
               ? 0
               : hs_error_say(err, -EBADMSG, "its JSON is not an object");
}

int hs_json_read(const char *text, size_t size, json_object **ret, hs_error *err) {
    return parse(text, size, 0, ret, err);
}

static size_t count_keys(json_object *value) {
    size_t count = 0;
    HS_VALUE_FOREACH(item, value)
        count += count_keys(item);
    if (json_object_is_type(value, json_type_object)) {
        json_object_object_foreach(value, key, member) {
            (void)key;
            count += 1 + count_keys(member);
        }
    }
    return count;
}

int hs_json_read_strictly(const char *text, size_t size, json_object **ret, hs_json_spelling *ret_spelling,
                          hs_error *err) {
    int r = parse(text, size, JSON_TOKENER_STRICT, ret, err);
    if (r < 0)
        return r;
    if (!hs_text_is_utf8(text, size))
        return hs_error_say(err, -EBADMSG, "it is not UTF-8");
    HS_AUTO_FREE char *ended = memcpy(hs_alloc(size + 1, 1), text, size);
    if (hs_json_spelling_read(ended, size, ret_spelling, err) < 0)
        return hs_error_say(err, -EBADMSG, "its JSON has %s", err->message);
    return count_keys(*ret) == ret_spelling->keys ? 0 : hs_error_say(err, -EBADMSG, "a key appears twice");
}
