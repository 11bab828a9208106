/* SPDX-License-Identifier: Apache-2.0 */
/* A pointer is tested, and then read again after another thread has cleared it. */
#include "race.h"

static int device = 42;
static int *volatile handle = &device;

static void *use(void *unused) {
    int *copy = handle;
    if (copy && *(fixed ? copy : handle) != 42) /* BUG */
        abort();
    return unused;
}

static void *detach(void *unused) {
    handle = NULL;
    return unused;
}

int main(int argc, char **argv) {
    read_variant(argc, argv);
    run_both(use, detach);
    return 0;
}
