/* SPDX-License-Identifier: Apache-2.0 */
/* Filters and prints names for a shell. */
#include "ctl/completion/offer.h"

#include <stdarg.h>

#include "protocol/base/containers.h"
#include "protocol/base/text.h"

#define PLAIN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-="

enum {
    ABOUT_BYTES_MAX = 100
};

void hs_offers_done(hs_offers *offers) {
    hs_texts_free(offers->names);
}

static bool is_wanted(const hs_offers *offers, const char *name) {
    if (!name || !*name || !hs_text_after(name, offers->typed) || name[strspn(name, PLAIN_CHARACTERS)])
        return false;
    HS_FOREACH(earlier, offers->names)
        if (hs_text_is(*earlier, name))
            return false;
    return true;
}

void hs_offer_name(hs_offers *offers, const char *name, const char *about_format, ...) {
    if (!is_wanted(offers, name))
        return;
    arrput(offers->names, hs_strdup(name));

    char whole[2 * ABOUT_BYTES_MAX], about[ABOUT_BYTES_MAX];
    va_list args;
    va_start(args, about_format);
    (void)vsnprintf(whole, sizeof whole, about_format, args);
    va_end(args);
    hs_text_copy(about, sizeof about, whole);

    hs_print(offers->out, HS_PLAIN, "%s", name);
    hs_print_bytes(offers->out, "\t", 1);
    hs_print_line(offers->out, HS_PLAIN, "%s", about);
}
