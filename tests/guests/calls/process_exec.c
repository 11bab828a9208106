/* SPDX-License-Identifier: Apache-2.0 */
/* What a process keeps and loses across fork and exec. With an argument, this is the program after exec. */
#include "io.h"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <time.h>

static const char *program;

static void in_child(void (*run)(void)) {
    pid_t child = fork();
    if (child == 0) {
        run();
        _exit(0);
    }
    CHECK(exit_status(child) == 0);
}

static void *become(void *role) {
    _exit(execl(program, program, role, NULL));
}

static void fork_a_dependant(void) {
    pid_t child = fork();
    if (child == 0)
        _exit(prctl(PR_SET_PDEATHSIG, SIGTERM) || sleep(5));
    while (!is_asleep(child))
        usleep(1000);
}

static void *see_dependant_die(void *unused) {
    int status;
    CHECK(wait(&status) > 0 && status == SIGTERM);
    _exit(0);
}

static void exec_ends_the_parent_thread(void) {
    fork_a_dependant();
    pthread_create(&(pthread_t){0}, NULL, become, "wait");
    pause();
}

static void *fork_and_exec(void *unused) {
    fork_a_dependant();
    return become("leave");
}

static void parent_thread_ends_after_exec(void) {
    pthread_create(&(pthread_t){0}, NULL, fork_and_exec, NULL);
    pause();
}

static void pending_signals(void) {
    timer_t timer;
    sigset_t set;
    sigfillset(&set);
    sigprocmask(SIG_BLOCK, &set, NULL);
    CHECK(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGUSR1}, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000}}, NULL) == 0);
    while (sigpending(&set) == 0 && !sigismember(&set, SIGUSR1))
        usleep(1000);
    raise(SIGUSR2);
    become("take");
}

static int take_signals(void) {
    sigset_t set;
    sigfillset(&set);
    CHECK(sigtimedwait(&set, NULL, &(struct timespec){0}) == SIGUSR2);
    CHECK_FAILS(sigtimedwait(&set, NULL, &(struct timespec){0}), EAGAIN);
    return 0;
}

static void zombie_never_stops(void) {
    siginfo_t info;
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    CHECK(waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT) == 0);
    CHECK_FAILS(waitid(P_PID, (id_t)child, &info, WSTOPPED), ECHILD);
}

static void show_policy(void) {
    SHOW(sched_getscheduler(0));
}

static void policy_resets(void) {
    SHOW(sched_setscheduler(0, SCHED_IDLE | SCHED_RESET_ON_FORK, &(struct sched_param){0}));
    in_child(show_policy);
}

/* The kernel reads 256 bytes of a script, and here those end in the name of a program that exists. */
static void interpreter_is_cut_short(void) {
    char slashes[249] = "";
    memset(slashes, '/', sizeof slashes - 1);
    int fd = creat("script", 0755);
    CHECK(dprintf(fd, "#!%sbin/shell\n", slashes) > 256 && close(fd) == 0);
    CHECK_FAILS(execl("./script", "script", NULL), ENOEXEC);
}

int main(int argc, char **argv) {
    program = argv[0];
    if (argc > 1 && strcmp(argv[1], "take") == 0)
        return take_signals();
    if (argc > 1) {
        pthread_create(&(pthread_t){0}, NULL, see_dependant_die, NULL);
        if (strcmp(argv[1], "leave") == 0)
            pthread_exit(NULL);
        pause();
    }
    in_child(exec_ends_the_parent_thread);
    in_child(parent_thread_ends_after_exec);
    in_child(pending_signals);
    in_child(zombie_never_stops);
    in_child(policy_resets);
    interpreter_is_cut_short();
    return passed();
}
