/* SPDX-License-Identifier: Apache-2.0 */
/* A worker takes a lock again and again, and the main thread needs it once. The loops have several lengths,
 * so that one of them would keep step with any fixed slice. The default schedule must let it in; a search,
 * which can preempt it at every try, need not. */
#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

static atomic_flag spin_lock;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool must_stop;
static int work_length;

static void work(int length) {
    for (volatile int i = 0; i < length; i++)
        continue;
}

static void take_spin_lock(void) {
    while (atomic_flag_test_and_set(&spin_lock))
        continue;
}

static void *spin(void *unused) {
    take_spin_lock();
    while (!must_stop) {
        atomic_flag_clear(&spin_lock);
        take_spin_lock();
        work(work_length);
    }
    atomic_flag_clear(&spin_lock);
    return unused;
}

static void *doze(void *unused) {
    for (bool stops = false; !stops; work(1000)) {
        pthread_mutex_lock(&mutex);
        stops = must_stop;
        usleep(100);
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

static pthread_t start(void *(*loop)(void *)) {
    pthread_t worker;
    must_stop = false;
    assert(pthread_create(&worker, NULL, loop, NULL) == 0);
    usleep(150);
    return worker;
}

int main(void) {
    alarm(1);
    for (work_length = 0; work_length < 8; work_length++) {
        pthread_t worker = start(spin);
        take_spin_lock();
        must_stop = true;
        atomic_flag_clear(&spin_lock);
        pthread_join(worker, NULL);
    }

    pthread_t worker = start(doze);
    pthread_mutex_lock(&mutex);
    must_stop = true;
    pthread_mutex_unlock(&mutex);
    return pthread_join(worker, NULL);
}
