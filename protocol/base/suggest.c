/* SPDX-License-Identifier: Apache-2.0 */
/* Near misses, by edit distance. */
#include "protocol/base/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "protocol/base/macro.h"

enum {
    NAME_BYTES_MAX = 80,
    FRAGMENT_BYTES_MIN = 3,
};

static bool same_letter(char a, char b) {
    return tolower(a == '-' ? '_' : (unsigned char)a) == tolower(b == '-' ? '_' : (unsigned char)b);
}

/* Inserting, deleting or changing a letter costs one, and so does swapping two neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    uint8_t cost[NAME_BYTES_MAX + 1][NAME_BYTES_MAX + 1] = {0};
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int least = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            least = HS_MIN(least, HS_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                least = HS_MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = least;
        }
    return cost[a_length][b_length];
}

void hs_suggest(hs_suggestion *guess, const char *name) {
    size_t typed_length = strlen(guess->typed), length = strlen(name);
    if (typed_length > NAME_BYTES_MAX || length > NAME_BYTES_MAX)
        return;

    size_t distance = edit_distance(guess->typed, typed_length, name, length);
    bool is_slip = distance <= HS_MAX(typed_length, length) / 3;
    bool is_fragment = typed_length >= FRAGMENT_BYTES_MIN && strcasestr(name, guess->typed);
    if (!(is_slip || is_fragment) || (guess->best && guess->distance <= distance))
        return;

    guess->best = name;
    guess->distance = distance;
    snprintf(guess->hint, sizeof guess->hint, "; did you mean '%s'?", name);
}
