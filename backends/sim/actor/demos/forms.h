/* SPDX-License-Identifier: Apache-2.0 */
/* Messages as text, the same in a trace and in a datagram, so that `nc -u` can talk to spawned actors.
 * A message is a struct named `message` of 64-bit numbers, and its first is the kind. */
#pragma once

#include <errno.h>
#include <hairspring/actor.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KINDS_MAX = 16,
    FIELDS_MAX = 8
};

/* Each # of the text stands for the next of the fields. */
typedef struct form {
    const char *text;
    size_t fields[FIELDS_MAX];
} form;

#define FIELD(name) (offsetof(message, name) / sizeof(int64_t))

/* By kind. The model fills it in. */
static const form forms[KINDS_MAX];

static size_t write_message(const void *numbers, char *text, size_t size) {
    const int64_t *number = numbers;
    const size_t *field = forms[*number].fields;
    size_t length = 0;
    for (const char *c = forms[*number].text; *c && length < size; c++)
        length += *c == '#' ? snprintf(text + length, size - length, "%" PRId64, number[*field++])
                            : snprintf(text + length, size - length, "%c", *c);
    return length;
}

static void message_label(const void *numbers, char *text, size_t size) {
    write_message(numbers, text, size);
}

static bool read_form(const form *shape, const char *text, int64_t *number) {
    const size_t *field = shape->fields;
    for (const char *c = shape->text; *c; c++) {
        if (*c != '#') {
            if (*text++ != *c)
                return false;
            continue;
        }
        char *end;
        errno = 0;
        number[*field++] = strtoll(text, &end, 10);
        if (errno || *text < '0' || *text > '9')
            return false;
        text = end;
    }
    return text[strspn(text, "\r\n")] == '\0';
}

static bool read_message(const char *text, size_t size, void *numbers) {
    int64_t *number = numbers;
    for (*number = 0; *number < KINDS_MAX && forms[*number].text; ++*number)
        if (strncmp(text, forms[*number].text, strcspn(forms[*number].text, "(") + 1) == 0)
            return read_form(&forms[*number], text, number);
    return false;
}
