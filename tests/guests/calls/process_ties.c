/* SPDX-License-Identifier: Apache-2.0 */
/* What ties processes and threads together: groups, sessions, parents, and who is sent a signal. */
#include "io.h"

#include <limits.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/times.h>
#include <time.h>

static void in_child(void (*run)(void)) {
    pid_t child = fork();
    if (child == 0) {
        run();
        _exit(0);
    }
    SHOW(exit_status(child));
}

/* Returns once the child has called exec. */
static pid_t spawn_sleeper(void) {
    int ends[2];
    CHECK(pipe2(ends, O_CLOEXEC) == 0);
    pid_t child = fork();
    if (child == 0)
        _exit(execlp("sleep", "sleep", "60", NULL));
    close(ends[1]);
    CHECK(reads(ends[0], ""));
    return child;
}

static void groups(void) {
    pid_t child = spawn_sleeper();
    SHOW(setpgid(child, child));
    SHOW(setpgid(0, child));
    CHECK(setsid() > 0);
    SHOW(setpgid(0, 0));
    SHOW(setpgid(child, 0));
    kill(child, SIGKILL);
    SHOW(exit_status(child));
}

static void lead_a_group(void) {
    CHECK(setpgid(0, 0) == 0);
    SHOW(setsid());
}

static void *fork_a_dependant(void *unused) {
    pid_t child = fork();
    if (child == 0)
        _exit(prctl(PR_SET_PDEATHSIG, SIGTERM) || sleep(5));
    while (!is_asleep(child))
        usleep(1000);
    return (void *)(long)child;
}

static void parent_thread_ends(void) {
    pthread_t thread;
    void *child;
    pthread_create(&thread, NULL, fork_a_dependant, NULL);
    pthread_join(thread, &child);
    SHOW(exit_status((pid_t)(long)child));
}

static void *signal_the_process(void *unused) {
    while (!is_asleep(getpid()))
        usleep(1000);
    SHOW(kill(gettid(), 0));
    kill(getpid(), SIGTERM);
    return NULL;
}

/* The other thread does not block the signal, but the main one is asked first. */
static void main_thread_waits(void) {
    pthread_t thread;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    pthread_create(&thread, NULL, signal_the_process, NULL);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    int number = sigwaitinfo(&set, NULL);
    pthread_join(thread, NULL);
    SHOW(number);
}

static void spend_time(void) {
    while (clock() < CLOCKS_PER_SEC / 25)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static void time_of_children(void) {
    struct rusage usage;
    struct tms used;
    in_child(spend_time);
    CHECK(getrusage(RUSAGE_CHILDREN, &usage) == 0 && times(&used) != -1);
    SHOW(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec > 20000);
    SHOW(used.tms_cutime + used.tms_cstime > 1);
}

static void leave(int number) {
    _exit(number);
}

/* A handler whose frame does not fit causes a SIGSEGV, which a handler on another stack can catch. */
static void no_room_for_a_handler(void) {
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL);
    signal(SIGUSR1, leave);
    __asm__ volatile("mov $4096, %%rsp; syscall" : : "a"(SYS_kill), "D"(getpid()), "S"(SIGUSR1));
}

static void overruns(void) {
    timer_t timer;
    siginfo_t info;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGALRM);
    sigprocmask(SIG_BLOCK, &set, NULL);
    CHECK(timer_create(CLOCK_REALTIME, NULL, &timer) == 0);
    CHECK(timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){{0, 1000}, {time(NULL) - 3000}}, NULL) ==
          0);
    CHECK(sigwaitinfo(&set, &info) == SIGALRM);
    SHOW(info.si_overrun);
}

static void ignored_child(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGCHLD, SIG_IGN);
    if (fork() == 0)
        _exit(0);
    CHECK_FAILS(wait(NULL), ECHILD);
    CHECK(sigpending(&set) == 0 && !sigismember(&set, SIGCHLD));
}

static void odd_arguments(void) {
    int id;
    char byte;
    struct sigevent foreign = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
    foreign._sigev_un._tid = getppid();
    SHOW(syscall(SYS_timer_create, CLOCK_MONOTONIC, &foreign, &id));
    SHOW(syscall(SYS_timer_create, CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = 1, .sigev_notify = 9},
                 &id));
    SHOW(syscall(SYS_timer_create, CLOCK_MONOTONIC_RAW, NULL, &id));
    SHOW(clock_nanosleep(CLOCK_MONOTONIC_RAW, 0, &(struct timespec){0}, NULL));
    SHOW(clock_nanosleep(CLOCK_REALTIME_COARSE, 0, &(struct timespec){0}, NULL));
    SHOW(waitpid(-1, NULL, WNOWAIT));
    SHOW(waitpid(INT_MIN, NULL, 0));
    SHOW(syscall(SYS_clone, CLONE_SETTLS | SIGCHLD, 0, 0, 0, -4096L));
    SHOW(waitid(P_PID, 0, NULL, WEXITED));
    SHOW(getrandom(&byte, 1, 64));
    SHOW(syscall(SYS_setuid, -1));
    SHOW(syscall(SYS_rt_sigqueueinfo, getppid(), 0, &(siginfo_t){.si_code = SI_USER}));
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0);
    SHOW(prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0));
    SHOW(prctl(PR_GET_DUMPABLE));
}

static pid_t clone_without_signal(const char *program) {
    pid_t child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0)
        _exit(program ? execlp(program, program, NULL) : 0);
    return child;
}

static void kinds_of_children(void) {
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    CHECK_FAILS(waitpid(child, NULL, __WCLONE), ECHILD);
    CHECK(waitpid(child, NULL, __WCLONE | __WALL | __WNOTHREAD) == child);

    child = clone_without_signal("true");
    CHECK(waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT | __WALL) == 0);
    CHECK(waitpid(child, NULL, 0) == child);

    signal(SIGCHLD, SIG_IGN);
    child = clone_without_signal(NULL);
    CHECK_FAILS(waitpid(child, NULL, 0), ECHILD);
    CHECK(waitpid(child, NULL, __WCLONE) == child);
}

int main(void) {
    in_child(kinds_of_children);
    in_child(groups);
    in_child(lead_a_group);
    in_child(parent_thread_ends);
    in_child(main_thread_waits);
    in_child(time_of_children);
    in_child(no_room_for_a_handler);
    in_child(overruns);
    in_child(ignored_child);
    in_child(odd_arguments);
    SHOW(getpgid(getppid()) >= 0);
    SHOW(getsid(getppid()) >= 0);
    return passed();
}
