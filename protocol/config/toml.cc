/* SPDX-License-Identifier: Apache-2.0 */
/* The one C++ file: toml++ parses, and its tree is copied into json-c. */
#include <json.h>
#include <toml++/toml.h>

extern "C" {
#include "protocol/base/alloc.h"
#include "protocol/base/fd.h"
#include "protocol/base/text.h"
#include "protocol/config/toml.h"
}

namespace {

/* toml++ bounds the nesting of values but not of dotted keys, and walks both by recursion. */
constexpr size_t DOTS_PER_LINE_MAX = 4096;
constexpr unsigned DEPTH_MAX = 32;

json_object *convert(const toml::node &node, unsigned depth);

json_object *convert_table(const toml::table &table, unsigned depth) {
    HS_AUTO_VALUE json_object *object = hs_new_object();
    for (const auto &[key, item] : table) {
        if (key.str().find('\0') != std::string_view::npos)
            throw toml::parse_error("a key may not hold a NUL", key.source());
        hs_set(object, key.data(), convert(item, depth + 1));
    }
    return json_object_get(object);
}

json_object *convert_array(const toml::array &items, unsigned depth) {
    HS_AUTO_VALUE json_object *array = hs_new_array();
    for (const toml::node &item : items)
        hs_push(array, convert(item, depth + 1));
    return json_object_get(array);
}

json_object *convert_by_type(const toml::node &node, unsigned depth) {
    if (const auto *table = node.as_table())
        return convert_table(*table, depth);
    if (const auto *items = node.as_array())
        return convert_array(*items, depth);
    if (const auto *text = node.as_string())
        return hs_new_bytes(text->get().data(), text->get().size());
    if (const auto *integer = node.as_integer())
        return json_object_new_int64(integer->get());
    if (const auto *real = node.as_floating_point())
        return json_object_new_double(real->get());
    if (const auto *flag = node.as_boolean())
        return json_object_new_boolean(flag->get());
    throw toml::parse_error("no key takes a date or a time; put it in quotes", node.source());
}

json_object *convert(const toml::node &node, unsigned depth) {
    if (depth > DEPTH_MAX)
        throw toml::parse_error("tables and arrays are nested too deeply", node.source());
    auto *value = static_cast<json_object *>(hs_allocated(convert_by_type(node, depth)));
    json_object_set_userdata(value, reinterpret_cast<void *>(uintptr_t{node.source().begin.line}), nullptr);
    return value;
}

void refuse_endless_keys(std::string_view text) {
    toml::source_position place = {1, 1};
    size_t dots = 0;
    for (char c : text) {
        place.line += c == '\n';
        dots = c == '\n' ? 0 : dots + (c == '.');
        if (dots > DOTS_PER_LINE_MAX)
            throw toml::parse_error("too many dots on one line; split it", place);
    }
}

/* Word processors and web pages put these in, and they look like the plain ones. */
const char *hint_for(std::string_view text, unsigned line) {
    for (; line > 1 && text.find('\n') != std::string_view::npos; line--)
        text.remove_prefix(text.find('\n') + 1);
    text = text.substr(0, text.find('\n'));
    for (const char *quote : {"\u2018", "\u2019", "\u201c", "\u201d"})
        if (text.find(quote) != std::string_view::npos)
            return "; the line has curly quotes, and TOML takes only straight ones";
    return "";
}

} // namespace

int hs_toml_parse(const char *name, const char *text, size_t size, json_object **ret, hs_error *err) {
    if (memchr(text, '\0', size))
        return hs_error_say(err, -EINVAL, "%s: holds NUL bytes, as UTF-16 does; save it as UTF-8", name);
    try {
        refuse_endless_keys({text, size});
        *ret = convert(toml::parse(std::string_view{text, size}), 0);
        return 0;
    } catch (const toml::parse_error &error) {
        std::string_view cause = error.description();
        HS_AUTO_FREE char *shown = hs_text_clean(cause.data(), cause.size(), HS_TEXT_LINE);
        unsigned line = error.source().begin.line;
        return hs_error_say(err, -EINVAL, "%s:%u: %s%s", name, line, shown, hint_for({text, size}, line));
    }
}

int hs_toml_load(const char *path, json_object **ret, hs_error *err) {
    HS_AUTO_FREE char *text = nullptr;
    size_t size;
    int r = hs_read_file(path, HS_TOML_BYTES_MAX, &text, &size, err);
    return r < 0 ? r : hs_toml_parse(path, text, size, ret, err);
}

unsigned hs_toml_line(json_object *value) {
    return static_cast<unsigned>(reinterpret_cast<uintptr_t>(json_object_get_userdata(value)));
}

int hs_toml_blame(const char *name, json_object *culprit, hs_error *err) {
    return hs_error_prefix(err, "%s:%u", name, hs_toml_line(culprit));
}
