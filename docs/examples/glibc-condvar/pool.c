/* SPDX-License-Identifier: Apache-2.0 */
/* A correct thread pool. The main thread hands it one job or two, waits for them to be done, and goes on. */
#include <pthread.h>
#include <stdbool.h>

enum {
    WORKERS = 6,
    JOBS = 40
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static pthread_cond_t has_result = PTHREAD_COND_INITIALIZER;
static int queued, done;
static bool closing;

static void *work(void *unused) {
    pthread_mutex_lock(&lock);
    for (;;) {
        while (queued == 0 && !closing)
            pthread_cond_wait(&has_work, &lock);
        if (queued == 0)
            break;
        queued--;
        done++;
        pthread_cond_signal(&has_result);
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

static void submit(void) {
    pthread_mutex_lock(&lock);
    queued++;
    pthread_cond_signal(&has_work);
    pthread_mutex_unlock(&lock);
}

static void await_results(int count) {
    pthread_mutex_lock(&lock);
    while (done < count)
        pthread_cond_wait(&has_result, &lock);
    pthread_mutex_unlock(&lock);
}

int main(void) {
    pthread_t workers[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, work, NULL);

    for (int job = 1; job <= JOBS; job++) {
        submit();
        if (job % 5 != 1)
            await_results(job);
    }

    pthread_mutex_lock(&lock);
    closing = true;
    pthread_cond_broadcast(&has_work);
    pthread_mutex_unlock(&lock);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
    return 0;
}
