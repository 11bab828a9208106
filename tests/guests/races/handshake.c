/* SPDX-License-Identifier: Apache-2.0 */
/* A bug behind six switches: each step is taken only if the other side has just taken its own. */
#include "race.h"

static volatile int asked, answered;

static void *ask(void *unused) {
    asked = 1;
    if (answered != 1)
        return unused;
    asked = 2;
    if (answered != 2)
        return unused;
    asked = 3;
    if (answered == 3 && !fixed) /* BUG */
        abort();
    return unused;
}

static void *answer(void *unused) {
    if (asked == 1)
        answered = 1;
    if (asked == 2)
        answered = 2;
    if (asked == 3)
        answered = 3;
    answered = 0;
    return unused;
}

int main(int argc, char **argv) {
    read_variant(argc, argv);
    run_both(ask, answer);
    return 0;
}
