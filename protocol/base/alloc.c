/* SPDX-License-Identifier: Apache-2.0 */
/* Allocation that aborts on failure. */
#include "protocol/base/alloc.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *hs_allocated(void *pointer) {
    if (pointer)
        return pointer;
    fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
    abort();
}

void *hs_alloc(size_t count, size_t size) {
    return hs_allocated(calloc(HS_MAX(count, 1), HS_MAX(size, 1)));
}

void *hs_realloc(void *old, size_t size) {
    return hs_allocated(realloc(old, HS_MAX(size, 1)));
}

char *hs_strdup(const char *text) {
    return hs_allocated(strdup(text));
}

char *hs_strndup(const char *text, size_t length) {
    return hs_allocated(strndup(text, length));
}

char *hs_format(const char *format, ...) {
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return hs_allocated(length < 0 ? NULL : text);
}
