/* SPDX-License-Identifier: Apache-2.0 */
/* A balance is checked and spent under two separate holds of its lock. */
#include "race.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int balance = 100;
static __thread int spent;

static int read_balance(void) {
    pthread_mutex_lock(&lock);
    int seen = balance;
    pthread_mutex_unlock(&lock);
    return seen;
}

static void withdraw(int amount, double fee) {
    pthread_mutex_lock(&lock); /* BUG */
    if (!fixed || balance >= amount)
        balance -= amount;
    spent += amount;
    if (balance < 0)
        fprintf(stderr, "HAIRSPRING_VIOLATION: overdrawn by %d, fee %g\n", -balance, fee);
    pthread_mutex_unlock(&lock);
}

static void *rent(void *unused) {
    if (read_balance() >= 70)
        withdraw(70, 1.5);
    return unused;
}

static void *food(void *unused) {
    if (read_balance() >= 60)
        withdraw(60, 2.5);
    return unused;
}

int main(int argc, char **argv) {
    read_variant(argc, argv);
    run_both(rent, food);
    printf("%d left\n", balance);
    return 0;
}
