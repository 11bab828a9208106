/* SPDX-License-Identifier: Apache-2.0 */
/* A deadline just past the engine's horizon, set before the first thread starts. */
#include <assert.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/time.h>

static sem_t done;

static void *finish(void *unused) {
    sem_post(&done);
    return unused;
}

int main(void) {
    sem_init(&done, 0, 0);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 55000}, NULL);
    pthread_t worker;
    assert(pthread_create(&worker, NULL, finish, NULL) == 0);
    sem_wait(&done);
    return pthread_join(worker, NULL);
}
