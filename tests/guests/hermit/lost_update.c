/* SPDX-License-Identifier: Apache-2.0 */
/* Loses an update if one thread runs during the system calls of the other. */
#include <pthread.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

static volatile int total;

static void *add(void *unused) {
    int seen = total;
    unsigned drawn = 0;
    if (getrandom(&drawn, sizeof drawn, 0) > 0)
        printf("saw %d, drew %08x\n", seen, drawn);
    fflush(stdout);
    total = seen + 1;
    return NULL;
}

int main(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, add, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("process %d counted %d\n", getpid(), total);
    return total != 2;
}
