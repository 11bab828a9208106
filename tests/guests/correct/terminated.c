/* SPDX-License-Identifier: Apache-2.0 */
/* A fatal signal stops every thread of a process, and not only the one that takes it. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void *terminate(void *unused) {
    kill(getpid(), SIGTERM);
    _exit(1);
}

int main(void) {
    if (fork() == 0) {
        pthread_t worker;
        pthread_create(&worker, NULL, terminate, NULL);
        pthread_join(worker, NULL);
    }
    int status;
    wait(&status);
    return !WIFSIGNALED(status) || WTERMSIG(status) != SIGTERM;
}
