/* SPDX-License-Identifier: Apache-2.0 */
/* CPU-bound work in a second thread: sorts, and counts in a hash table. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 1 << 20,
    ROUNDS = 6
};

static uint32_t numbers[COUNT], table[2 * COUNT];

static int compare(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

static void *work(void *unused) {
    uint32_t state = 1, distinct = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < COUNT; i++)
            numbers[i] = 1 + (state = state * 1664525 + 1013904223) / 4096;
        qsort(numbers, COUNT, sizeof *numbers, compare);
        for (int i = 0; i < COUNT; i++) {
            uint32_t slot = numbers[i] * 2654435761u % (2 * COUNT);
            while (table[slot] != 0 && table[slot] != numbers[i])
                slot = (slot + 1) % (2 * COUNT);
            distinct += table[slot] == 0;
            table[slot] = numbers[i];
        }
    }
    printf("%u\n", distinct);
    return unused;
}

int main(void) {
    pthread_t thread;
    return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
}
