/* SPDX-License-Identifier: Apache-2.0 */
/* fork, vfork, exec, wait, process groups, and memory that processes share. */
#include "check.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

static int private_value = 1;

static int status_of(pid_t child) {
    int status = -1;
    return waitpid(child, &status, 0) == child ? status : -1;
}

static void *exec_from_thread(void *unused) {
    execl("/proc/self/exe", "again", "7", NULL);
    return unused;
}

static void check_fork(void) {
    sem_t *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(shared, 1, 0);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        private_value = 2;
        sem_wait(shared);
        _exit(getppid() == parent ? 3 : 4);
    }
    CHECK(waitpid(child, NULL, WNOHANG) == 0 && sem_post(shared) == 0);
    siginfo_t info;
    CHECK(waitid(P_PID, child, &info, WEXITED | WNOWAIT) == 0 && info.si_code == CLD_EXITED &&
          info.si_status == 3);
    CHECK(kill(child, 0) == 0 && status_of(child) == W_EXITCODE(3, 0) && private_value == 1);
    CHECK_FAILS(wait(NULL), ECHILD);
}

static void check_groups(void) {
    pid_t child = fork();
    if (child == 0)
        for (;;)
            pause();
    CHECK(setpgid(child, child) == 0 && getpgid(child) == child && getsid(child) == getsid(0));
    CHECK(kill(-child, SIGKILL) == 0 && status_of(child) == SIGKILL);

    child = fork();
    if (child == 0)
        _exit(setsid() != getpid() || getpgrp() != getpid() || setsid() != -1);
    CHECK(status_of(child) == 0);
}

/* One grandchild is a zombie when its parent dies, and the other still runs. */
static void check_subreaper(void) {
    int is_set = 0, first = 0, second = 0;
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 && prctl(PR_GET_CHILD_SUBREAPER, &is_set) == 0 && is_set);
    pid_t heir = getpid(), child = fork();
    if (child == 0 && fork() == 0)
        _exit(1);
    if (child == 0 && waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOWAIT) == 0 && fork() == 0) {
        while (getppid() != heir)
            usleep(1000);
        _exit(2);
    }
    if (child == 0)
        _exit(0);
    CHECK(status_of(child) == 0 && wait(&first) > 0 && wait(&second) > 0);
    CHECK(WEXITSTATUS(first) + WEXITSTATUS(second) == 3);
}

static void check_exec(void) {
    pid_t child;
    CHECK(posix_spawn(&child, "./no-such-program", NULL, NULL, (char *[]){"x", NULL}, NULL) == ENOENT);
    CHECK(posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char *[]){"again", "5", NULL}, NULL) == 0);
    CHECK(status_of(child) == W_EXITCODE(5, 0));
    CHECK_FAILS(execv("/bin/sh", BAD_POINTER), EFAULT);

    FILE *script = fopen("script", "w");
    CHECK(script && fputs("#! /bin/sh -e \nexit $1\n", script) >= 0 && fclose(script) == 0);
    CHECK_FAILS(execl("./script", "script", NULL), EACCES);
    CHECK(chmod("script", 0755) == 0);
    CHECK(posix_spawn(&child, "./script", NULL, NULL, (char *[]){"script", "6", NULL}, NULL) == 0);
    CHECK(status_of(child) == W_EXITCODE(6, 0));

    pthread_t thread;
    child = fork();
    if (child == 0 && pthread_create(&thread, NULL, exec_from_thread, NULL) == 0)
        pthread_join(thread, NULL);
    CHECK(status_of(child) == W_EXITCODE(7, 0));
}

int main(int argc, char **argv) {
    if (argc > 1)
        return gettid() == getpid() ? (int)strtol(argv[1], NULL, 10) : 1;
    CHECK(kill(getppid(), 0) == 0 || errno == EPERM);
    check_fork();
    check_groups();
    check_subreaper();
    check_exec();
    signal(SIGCHLD, SIG_IGN);
    if (fork() == 0)
        _exit(0);
    CHECK_FAILS(wait(NULL), ECHILD);
    return passed();
}
