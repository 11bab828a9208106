/* SPDX-License-Identifier: Apache-2.0 */
/* An increment that is one instruction, in a loop that hides it among many others. */
#include "race.h"

enum {
    ROUNDS = 500
};

static volatile long noise[2][64];
static long hits;

static __attribute__((noinline)) void count_hit(void) {
    if (fixed)
        __atomic_add_fetch(&hits, 1, __ATOMIC_RELAXED);
    else
        __asm__ volatile("addq $1, %0" : "+m"(hits)); /* BUG */
}

static void *serve(void *unused) {
    static atomic_int next_row;
    int row = next_row++;
    for (int i = 0; i < ROUNDS; i++)
        noise[row][i % 64] += i;
    count_hit();
    return unused;
}

int main(int argc, char **argv) {
    read_variant(argc, argv);
    run_both(serve, serve);
    if (hits != 2)
        printf("HAIRSPRING_VIOLATION: counted %ld of 2 hits\n", hits);
    return 0;
}
