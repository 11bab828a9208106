/* SPDX-License-Identifier: Apache-2.0 */
/* Futexes, and the kinds of mutex that need the kernel's help. */
#include "check.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

static uint32_t first_word, second_word;
static pthread_mutex_t mutex;
static int total;

static long futex(uint32_t *word, int operation, long value, const void *fourth, uint32_t *other, long last) {
    return syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, fourth, other, last);
}

static void *wait_on_first(void *unused) {
    return (void *)futex(&first_word, FUTEX_WAIT, 0, NULL, NULL, 0);
}

static void *lock_and_leave(void *unused) {
    pthread_mutex_lock(&mutex);
    return unused;
}

static void *add(void *unused) {
    for (int i = 0; i < 20; i++) {
        pthread_mutex_lock(&mutex);
        int before = total;
        sched_yield();
        total = before + 1;
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

static void *sleep_long(void *unused) {
    sleep(1000);
    return unused;
}

static pthread_t start(void *(*body)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, body, NULL);
    return thread;
}

static void *finish(pthread_t thread) {
    void *result = BAD_POINTER;
    pthread_join(thread, &result);
    return result;
}

static void make_mutex(int robustness, int protocol) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    CHECK(pthread_mutex_init(&mutex, &attributes) == 0);
}

static void check_futexes(void) {
    CHECK_FAILS(futex(&first_word, FUTEX_WAIT, 1, NULL, NULL, 0), EAGAIN);
    CHECK_FAILS(futex(&first_word, FUTEX_WAIT, 0, &(struct timespec){.tv_nsec = 1000}, NULL, 0), ETIMEDOUT);
    CHECK_FAILS(futex(&first_word, FUTEX_WAIT, 0, &(struct timespec){.tv_nsec = -1}, NULL, 0), EINVAL);
    CHECK_FAILS(futex(&first_word, FUTEX_WAIT_BITSET, 0, NULL, NULL, 0), EINVAL);
    CHECK_FAILS(futex(BAD_POINTER, FUTEX_WAIT, 0, NULL, NULL, 0), EFAULT);
    CHECK_FAILS(futex(&first_word, FUTEX_CMP_REQUEUE, 0, (void *)1, &second_word, 5), EAGAIN);

    pthread_t waiter = start(wait_on_first);
    while (futex(&first_word, FUTEX_CMP_REQUEUE, 0, (void *)1, &second_word, 0) == 0)
        sched_yield();
    CHECK(futex(&first_word, FUTEX_WAKE, 1, NULL, NULL, 0) == 0);
    CHECK(futex(&first_word, FUTEX_WAKE_OP, 1, (void *)1, &second_word,
                FUTEX_OP(FUTEX_OP_ADD, 7, FUTEX_OP_CMP_EQ, 0)) == 1);
    CHECK(finish(waiter) == NULL && second_word == 7);
}

int main(void) {
    check_futexes();
    for (int protocol = PTHREAD_PRIO_NONE; protocol <= PTHREAD_PRIO_INHERIT; protocol++) {
        make_mutex(PTHREAD_MUTEX_ROBUST, protocol);
        total = 0;
        pthread_t other = start(add);
        CHECK(add(NULL) == NULL && finish(other) == NULL && total == 40);
        CHECK(finish(start(lock_and_leave)) == NULL && pthread_mutex_lock(&mutex) == EOWNERDEAD);
        CHECK(pthread_mutex_consistent(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
    }

    pthread_t sleeper = start(sleep_long);
    CHECK(pthread_cancel(sleeper) == 0 && finish(sleeper) == PTHREAD_CANCELED);

    char name[16];
    CHECK(prctl(PR_SET_NAME, "a-name-that-is-too-long") == 0 && prctl(PR_GET_NAME, name) == 0);
    CHECK(strcmp(name, "a-name-that-is-") == 0 && gettid() == getpid());
    return passed();
}
