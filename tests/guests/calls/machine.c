/* SPDX-License-Identifier: Apache-2.0 */
/* Clocks, ids, limits and the other facts about the machine. */
#include "check.h"

#include <pthread.h>
#include <sched.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <time.h>

static long read_ns(clockid_t clock) {
    struct timespec now;
    return clock_gettime(clock, &now) == 0 ? now.tv_sec * 1000000000L + now.tv_nsec : -1;
}

static void check_clocks(void) {
    long start = read_ns(CLOCK_MONOTONIC), deadline = read_ns(CLOCK_REALTIME) + 5000000;
    struct timespec until = {deadline / 1000000000, deadline % 1000000000}, resolution;
    CHECK(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL) == 0);
    CHECK(read_ns(CLOCK_REALTIME) >= deadline && read_ns(CLOCK_MONOTONIC) - start >= 4000000);
    CHECK_FAILS(syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000000000}, NULL), EINVAL);
    CHECK_FAILS(syscall(SYS_clock_gettime, 77, &until), EINVAL);
    CHECK_FAILS(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, BAD_POINTER), EFAULT);
    CHECK(clock_getres(CLOCK_MONOTONIC, &resolution) == 0 && resolution.tv_sec == 0);

    struct timeval day;
    CHECK(gettimeofday(&day, NULL) == 0 && labs(time(NULL) - day.tv_sec) <= 1);
    clockid_t own;
    CHECK(pthread_getcpuclockid(pthread_self(), &own) == 0);
    for (long used = read_ns(own); read_ns(CLOCK_PROCESS_CPUTIME_ID) < used + 1000000;)
        continue;
    struct rusage usage;
    struct tms ticks;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0 && times(&ticks) != -1);
    CHECK_FAILS(getrusage(5, &usage), EINVAL);
}

static void check_identity(void) {
    uid_t real, effective, saved;
    CHECK(getresuid(&real, &effective, &saved) == 0 && real == getuid() && effective == geteuid());
    CHECK(getresgid(&real, &effective, &saved) == 0 && real == getgid() && effective == getegid());
    CHECK(setuid(getuid()) == 0 && setgid(getgid()) == 0 && setreuid(-1, -1) == 0 && setregid(-1, -1) == 0);
    CHECK(setresuid(-1, geteuid(), -1) == 0 && setresgid(-1, getegid(), -1) == 0);
    CHECK_FAILS(setuid(0), EPERM);

    struct rlimit limit = {100, 200};
    CHECK(syscall(SYS_setrlimit, RLIMIT_NOFILE, &limit) == 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0);
    CHECK(syscall(SYS_getrlimit, RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur == 100);
    CHECK_FAILS(setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 300}), EPERM);
    CHECK_FAILS(setrlimit(RLIMIT_NOFILE, &(struct rlimit){150, 100}), EINVAL);
}

static void check_machine(void) {
    struct utsname names;
    struct sysinfo info;
    struct sched_param priority;
    cpu_set_t cpus;
    char bytes[16] = {0}, zeroes[16] = {0};
    CHECK(uname(&names) == 0 && strcmp(names.machine, "x86_64") == 0);
    CHECK(sysinfo(&info) == 0 && info.totalram > info.freeram);
    CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_ISSET(sched_getcpu(), &cpus));
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0 && sched_getparam(0, &priority) == 0);
    CHECK(sched_setscheduler(0, SCHED_OTHER, &priority) == 0);
    CHECK(sched_get_priority_min(SCHED_FIFO) == 1 && sched_get_priority_max(SCHED_FIFO) == 99);
    CHECK(getrandom(bytes, sizeof bytes, 0) == sizeof bytes && memcmp(bytes, zeroes, sizeof bytes) != 0);
    CHECK_FAILS(syscall(SYS_getrandom, BAD_POINTER, 8, 0), EFAULT);
    CHECK_FAILS(syscall(9999), ENOSYS);

    /* Under the engine, these are where its own memory is. */
    CHECK_FAILS(syscall(SYS_uname, 0x400000010000), EFAULT);
    CHECK_FAILS(syscall(SYS_write, 1, 0x410000000000, 8), EFAULT);
}

int main(void) {
    check_clocks();
    check_identity();
    check_machine();
    return passed();
}
