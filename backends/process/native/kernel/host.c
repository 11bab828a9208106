/* SPDX-License-Identifier: Apache-2.0 */
/* The baton is a futex word in the world for each host. */
#include "backends/process/native/kernel/host.h"

#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/process/native/kernel/ending.h"

/* How often the root looks whether the holder has died, by the memory limit for one. */
enum {
    WATCH_NS = 100000000
};

typedef struct hs_host {
    LIST_ENTRY(hs_host) link;
    _Atomic uint32_t has_baton;
    pid_t pid;
    void (*errand)(void *);
    void *errand_data;
} hs_host;

static hs_host *self;
static bool has_forked;
static cpu_set_t usual_cpus;

static bool is_root(void) {
    return self == hs_the_world->root_host;
}

static hs_host *add_host(hs_space *space) {
    space->host = HS_WORLD_NEW(hs_host);
    LIST_INSERT_HEAD(&hs_the_world->hosts, space->host, link);
    return space->host;
}

void hs_host_boot(hs_space *space) {
    hs_own_space = space;
    self = hs_the_world->root_host = add_host(space);
    self->pid = hs_the_world->baton_holder = getpid();
}

bool hs_host_is_alone(void) {
    return is_root() && hs_own_space->users == 1 && LIST_FIRST(&hs_the_world->hosts) == self;
}

static void give_baton(hs_host *to) {
    hs_the_world->baton_holder = to->pid;
    atomic_store(&to->has_baton, 1);
    syscall(SYS_futex, &to->has_baton, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static void check_holder(void) {
    volatile pid_t *holder = &hs_the_world->baton_holder;
    pid_t suspect = *holder;
    if (kill(suspect, 0) < 0 && errno == ESRCH && *holder == suspect) {
        fputs("one of the engine's processes died\n", stderr);
        _exit(EXIT_FAILURE);
    }
}

static void await_baton(void) {
    const struct timespec watch = {.tv_nsec = WATCH_NS};
    for (;;) {
        while (!atomic_exchange(&self->has_baton, 0))
            if (syscall(SYS_futex, &self->has_baton, FUTEX_WAIT, 0, is_root() ? &watch : NULL, NULL, 0) < 0 &&
                errno == ETIMEDOUT)
                check_holder();
        if (!self->errand)
            return;
        HS_TAKE(self->errand)(self->errand_data);
        give_baton(hs_the_world->root_host);
    }
}

/* Passing the baton is several times cheaper within one core. */
static void prepare_for_children(void) {
    has_forked = true;
    signal(SIGCHLD, SIG_IGN);
    cpu_set_t this_cpu;
    CPU_ZERO(&this_cpu);
    CPU_SET(HS_MAX(0, sched_getcpu()), &this_cpu);
    if (sched_getaffinity(0, sizeof usual_cpus, &usual_cpus) == 0)
        (void)sched_setaffinity(0, sizeof this_cpu, &this_cpu);
}

int hs_host_fork(hs_space *space) {
    if (!has_forked)
        prepare_for_children();
    hs_registers_put_away();
    hs_host *host = add_host(space);
    /* One descriptor table for all, and the root is the parent of all. */
    long pid = syscall(SYS_clone, CLONE_FILES | SIGCHLD | (is_root() ? 0 : CLONE_PARENT), 0, 0, 0, 0);
    if (pid < 0) {
        LIST_REMOVE(host, link);
        return -EAGAIN;
    }
    if (pid > 0) {
        host->pid = (pid_t)pid;
        return 0;
    }
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    self = host;
    hs_own_space = space;
    await_baton();
    return 1;
}

void hs_host_pass(hs_space *space) {
    if (!space->host && is_root()) {
        if (hs_host_fork(space) < 0)
            hs_refuse_task();
        return;
    }
    hs_host *next = space->host ?: hs_the_world->root_host;
    if (hs_own_space->users > 0 || is_root()) {
        give_baton(next);
        await_baton();
        return;
    }
    LIST_REMOVE(self, link);
    hs_arena_free(self);
    hs_arena_free(hs_own_space->regions.items);
    hs_arena_free(hs_own_space);
    give_baton(next);
    _exit(EXIT_SUCCESS);
}

void hs_host_gather(void) {
    while (!is_root()) {
        give_baton(hs_the_world->root_host);
        await_baton();
    }
}

void hs_host_visit(const hs_space *space, void (*errand)(void *), void *data) {
    if (space->host == self) {
        errand(data);
        return;
    }
    space->host->errand = errand;
    space->host->errand_data = data;
    give_baton(space->host);
    await_baton();
}

void hs_hosts_stop(void) {
    if (!has_forked)
        return;
    hs_host *host;
    LIST_FOREACH(host, &hs_the_world->hosts, link)
        if (host != self)
            (void)kill(host->pid, SIGKILL);
    /* With SIGCHLD ignored, this returns once every child is gone. */
    (void)TEMP_FAILURE_RETRY(wait(NULL));
    (void)sched_setaffinity(0, sizeof usual_cpus, &usual_cpus);
    has_forked = false;
}
