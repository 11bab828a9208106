/* SPDX-License-Identifier: Apache-2.0 */
/* Error messages and failed assertions. */
#include "protocol/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void append_cause(hs_error *err, const char *cause) {
    size_t used = strlen(err->message);
    snprintf(err->message + used, sizeof err->message - used, ": %s", cause);
}

void hs_error_format(hs_error *err, int code, bool with_errno, const char *format, ...) {
    /* An argument may point into err, so the text is built aside. */
    hs_error fresh = {.code = code};
    va_list args;
    va_start(args, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, args);
    va_end(args);
    if (with_errno)
        append_cause(&fresh, strerror(-code));
    *err = fresh;
}

void hs_error_prepend(hs_error *err, const char *format, ...) {
    hs_error outer = {.code = err->code};
    va_list args;
    va_start(args, format);
    /* Half the room at most, so that a long name cannot push the cause out. */
    vsnprintf(outer.message, sizeof outer.message / 2, format, args);
    va_end(args);
    append_cause(&outer, err->message);
    *err = outer;
}

void hs_assert_failed(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s: bug in Hairspring: %s:%d: %s\n", program_invocation_short_name, file, line,
            condition);
    abort();
}
