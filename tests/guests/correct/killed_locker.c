/* SPDX-License-Identifier: Apache-2.0 */
/* A process is killed at any moment of its use of a robust mutex, and the others must still get it. */
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t start_locker(pthread_mutex_t *mutex) {
    pid_t child = fork();
    if (child != 0)
        return child;
    if (pthread_mutex_lock(mutex) == EOWNERDEAD)
        pthread_mutex_consistent(mutex);
    sched_yield();
    _exit(pthread_mutex_unlock(mutex));
}

int main(void) {
    pthread_mutex_t *mutex =
        mmap(NULL, sizeof *mutex, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    assert(pthread_mutex_init(mutex, &attributes) == 0);

    pid_t victim = start_locker(mutex);
    start_locker(mutex);
    start_locker(mutex);
    sched_yield();
    kill(victim, SIGKILL);
    int status;
    for (pid_t ended; (ended = wait(&status)) > 0;)
        assert(ended == victim || status == 0);
    return 0;
}
