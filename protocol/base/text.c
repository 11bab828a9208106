/* SPDX-License-Identifier: Apache-2.0 */
/* Making untrusted bytes safe to show, and reading numbers. */
#include "protocol/base/text.h"

#include <errno.h>
#include <utf8proc.h>

#include "protocol/base/containers.h"

enum {
    REPLACEMENT_CHARACTER = 0xfffd,
    REPLACEMENT_BYTES = 3
};

bool hs_text_is_invisible(int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
           category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

static ssize_t next_character(const char *bytes, size_t size, utf8proc_int32_t *ret) {
    return utf8proc_iterate((const utf8proc_uint8_t *)bytes, (utf8proc_ssize_t)size, ret);
}

char *hs_text_clean(const char *bytes, size_t size, hs_text_shape shape) {
    char *clean = hs_alloc(size + 1, REPLACEMENT_BYTES);
    size_t used = 0;
    for (size_t at = 0; at < size;) {
        if (bytes[at] >= ' ' && bytes[at] <= '~') {
            clean[used++] = bytes[at++];
            continue;
        }
        utf8proc_int32_t character;
        ssize_t length = next_character(bytes + at, size - at, &character);
        at += length > 0 ? (size_t)length : 1;
        bool is_layout = shape == HS_TEXT_BLOCK && (character == '\n' || character == '\t');
        if (length <= 0)
            character = REPLACEMENT_CHARACTER;
        else if (!is_layout && hs_text_is_invisible(character))
            character = ' ';
        used += (size_t)utf8proc_encode_char(character, (utf8proc_uint8_t *)clean + used);
    }
    return hs_realloc(clean, used + 1);
}

void hs_text_copy(char *to, size_t room, const char *text) {
    size_t length = strnlen(text, room - 1);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    memcpy(to, text, length);
    to[length] = '\0';
}

/* A frame's strings can be megabytes of ASCII, which is passed a word at a time. */
static size_t skip_ascii(const char *bytes, size_t at, size_t size) {
    for (uint64_t word; size - at > sizeof word; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        if (word & UINT64_C(0x8080808080808080))
            break;
    }
    while (at < size && !(bytes[at] & 0x80))
        at++;
    return at;
}

bool hs_text_is_utf8(const char *bytes, size_t size) {
    for (size_t at = 0; (at = skip_ascii(bytes, at, size)) < size;) {
        utf8proc_int32_t character;
        ssize_t length = next_character(bytes + at, size - at, &character);
        if (length <= 0)
            return false;
        at += (size_t)length;
    }
    return true;
}

const char *hs_text_after(const char *text, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool hs_text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

char *hs_text_join(char *const *texts, const char *separator) {
    HS_AUTO_ARRAY char *joined = NULL;
    HS_FOREACH(text, texts) {
        if (text > texts)
            HS_APPEND(joined, separator, strlen(separator));
        HS_APPEND(joined, *text, strlen(*text));
    }
    return hs_strndup(joined ?: "", arrlenu(joined));
}

int hs_text_to_u64(const char *text, int base, uint64_t *ret) {
    const char *digits = base == 16 ? "0123456789abcdefABCDEF" : "0123456789";
    if (!*text || text[strspn(text, digits)] != '\0')
        return -EINVAL;
    errno = 0;
    uint64_t number = strtoull(text, NULL, base);
    if (errno)
        return -ERANGE;
    *ret = number;
    return 0;
}
