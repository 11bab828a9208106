/* SPDX-License-Identifier: Apache-2.0 */
/* Two customers draw on one account. Every access is under the lock, so a race detector sees nothing,
 * yet the account can be overdrawn. `./bank` has the bug and `./bank fixed` does not. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int balance = 100;

static int read_balance(void) {
    pthread_mutex_lock(&lock);
    int seen = balance;
    pthread_mutex_unlock(&lock);
    return seen;
}

/* The other customer can withdraw between the check and the debit. */
static void *withdraw(void *amount) {
    if (read_balance() >= *(int *)amount) {
        pthread_mutex_lock(&lock);
        balance -= *(int *)amount;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static void *withdraw_fixed(void *amount) {
    pthread_mutex_lock(&lock);
    if (balance >= *(int *)amount)
        balance -= *(int *)amount;
    pthread_mutex_unlock(&lock);
    return NULL;
}

int main(int argc, char **argv) {
    int fixed = argc > 1 && strcmp(argv[1], "fixed") == 0;
    int amounts[] = {70, 60};
    pthread_t customers[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&customers[i], NULL, fixed ? withdraw_fixed : withdraw, &amounts[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(customers[i], NULL);

    if (balance < 0) {
        fprintf(stderr, "overdrawn: the balance is %d\n", balance);
        return 1;
    }
    return 0;
}
