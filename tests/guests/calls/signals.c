/* SPDX-License-Identifier: Apache-2.0 */
/* Sending, blocking, waiting for and handling signals, and the timers that send them. */
#include "check.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>

static volatile sig_atomic_t handled, was_on_stack, was_blocked, value_sum;
static char stack[64 << 10];
static sem_t semaphore;

static sigset_t only(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static void note(int number, siginfo_t *info, void *context) {
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    was_blocked = sigismember(&mask, number);
    was_on_stack = (size_t)((char *)&mask - stack) < sizeof stack;
    value_sum = value_sum * 10 + (info->si_code == SI_QUEUE ? info->si_value.sival_int : 0);
    if (++handled == 3)
        sem_post(&semaphore);
}

static void handle(int number, int flags) {
    handled = value_sum = 0;
    sigaction(number, &(struct sigaction){.sa_sigaction = note, .sa_flags = SA_SIGINFO | flags}, NULL);
}

static void check_handlers(void) {
    handle(SIGUSR1, 0);
    CHECK(raise(SIGUSR1) == 0 && handled == 1 && was_blocked && !was_on_stack);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    handle(SIGUSR1, SA_ONSTACK | SA_NODEFER | SA_RESETHAND);
    CHECK(kill(getpid(), SIGUSR1) == 0 && handled == 1 && !was_blocked && was_on_stack);
    CHECK(signal(SIGUSR1, SIG_IGN) == SIG_DFL && raise(SIGUSR1) == 0);
    CHECK_FAILS(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = 1}, NULL), ENOMEM);
    CHECK_FAILS(sigaction(SIGKILL, &(struct sigaction){0}, NULL), EINVAL);
    CHECK_FAILS(kill(getpid(), 99), EINVAL);
}

static void check_blocking(void) {
    sigset_t usual = only(SIGUSR2), queued = only(SIGRTMIN), none, pending;
    sigemptyset(&none);
    handle(SIGUSR2, 0);
    CHECK(sigprocmask(SIG_BLOCK, &usual, NULL) == 0 && raise(SIGUSR2) == 0 && raise(SIGUSR2) == 0);
    CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGUSR2) && handled == 0);
    CHECK_FAILS(sigsuspend(&none), EINTR);
    CHECK(handled == 1 && raise(SIGUSR2) == 0 && sigwaitinfo(&usual, NULL) == SIGUSR2 && handled == 1);
    CHECK_FAILS(sigtimedwait(&usual, NULL, &(struct timespec){.tv_nsec = 1000}), EAGAIN);

    handle(SIGRTMIN, 0);
    sigprocmask(SIG_BLOCK, &queued, NULL);
    CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){1}) == 0);
    CHECK(pthread_sigqueue(pthread_self(), SIGRTMIN, (union sigval){1}) == 0);
    CHECK(sigprocmask(SIG_SETMASK, &none, NULL) == 0 && handled == 2 && value_sum == 11);
}

static void ring_every_20_ms(int on) {
    struct timeval period = {.tv_usec = on ? 20000 : 0};
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

static void check_interruption(void) {
    struct timespec left = {.tv_sec = 100};
    handle(SIGALRM, 0);
    ring_every_20_ms(1);
    CHECK_FAILS(nanosleep(&left, &left), EINTR);
    CHECK(left.tv_sec > 50 && left.tv_sec < 100);
    CHECK_FAILS(pause(), EINTR);
    ring_every_20_ms(0);

    sem_init(&semaphore, 0, 0);
    handle(SIGALRM, SA_RESTART);
    ring_every_20_ms(1);
    CHECK(sem_wait(&semaphore) == 0 && handled >= 3);
    ring_every_20_ms(0);
    CHECK(alarm(100) == 0 && alarm(0) == 100);
}

static void check_timers(void) {
    timer_t timer;
    sigset_t set = only(SIGUSR2);
    siginfo_t info;
    struct itimerspec times = {.it_value.tv_nsec = 1000000, .it_interval.tv_nsec = 1000000};
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR2, .sigev_value.sival_int = 9};
    sigprocmask(SIG_BLOCK, &set, NULL);
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && timer_settime(timer, 0, &times, NULL) == 0);
    usleep(10000);
    CHECK(sigwaitinfo(&set, &info) == SIGUSR2 && info.si_value.sival_int == 9 && info.si_overrun >= 8);
    CHECK(timer_getoverrun(timer) >= 0 && timer_gettime(timer, &times) == 0);
    CHECK(times.it_interval.tv_nsec == 1000000 && timer_delete(timer) == 0);
}

int main(void) {
    check_handlers();
    check_blocking();
    check_interruption();
    check_timers();
    return passed();
}
