/* SPDX-License-Identifier: Apache-2.0 */
/* A client sends orders in batches, and again if the reply is lost. The shop skips a repeat of its latest
 * order, which is enough only for a batch of one. With the argument "fixed" it skips all earlier ones. */
#include <hairspring.h>
#include <string.h>

enum {
    ORDERS = 6
};

static bool fixed;
static int latest, shipped;

static void receive(int first, int last) {
    for (int order = first; order <= last; order++) {
        bool is_repeat = fixed ? order <= latest : order == latest;
        HS_SOMETIMES(is_repeat, "repeat", "a repeated order is skipped");
        if (is_repeat)
            continue;
        latest = order;
        shipped++;
        HS_ALWAYS(shipped == order, "once", "each order is shipped once", order, shipped);
    }
}

int main(int argc, char **argv) {
    fixed = argc > 1 && strcmp(argv[1], "fixed") == 0;
    for (int first = 1; first <= ORDERS;) {
        int last = first + (int)hs_choose(3);
        receive(first, last);
        if (hs_buggify("reply lost"))
            receive(first, last);
        first = last + 1;
    }
    return 0;
}
