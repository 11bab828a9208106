/* SPDX-License-Identifier: Apache-2.0 */
/* What the C programs in this folder share. Each has a rare bug, and none when its argument is "fixed". */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int fixed;

static inline void read_variant(int argc, char **argv) {
    fixed = argc > 1 && strcmp(argv[1], "fixed") == 0;
}

static inline void run_both(void *(*first)(void *), void *(*second)(void *)) {
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, first, NULL);
    pthread_create(&threads[1], NULL, second, NULL);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}
