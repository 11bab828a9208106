/* SPDX-License-Identifier: Apache-2.0 */
/* Starts a keeper that inherits nothing of the daemon's: no terminal, variable, signal mask or stray file. */
#include "daemon/supervisor/keeper_spawn.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

#include "protocol/base/containers.h"
#include "protocol/base/install.h"

static char **keeper_environment(void) {
    char **environment = NULL;
    arrput(environment, hs_strdup("PATH=/usr/local/bin:/usr/bin:/bin"));
    if (HS_SANITIZED) { /* no log file is in reach inside; what goes to stderr ends up in the outcome */
        arrput(environment, hs_format("ASAN_OPTIONS=%s:log_path=stderr", getenv("ASAN_OPTIONS") ?: ""));
        arrput(environment,
               hs_format("UBSAN_OPTIONS=%s:log_path=stderr:halt_on_error=1", getenv("UBSAN_OPTIONS") ?: ""));
    }
    arrput(environment, NULL);
    return environment;
}

int hs_keeper_spawn(int complaints, int runner_end, int keeper_end, pid_t *ret, hs_error *err) {
    HS_AUTO_FREE char *program = NULL;
    int r = hs_install_path(HS_PKGLIBEXECDIR, "hairspring-sandbox", &program, err);
    if (r < 0)
        return r;

    HS_CLEANUP(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
    (void)posix_spawn_file_actions_init(&actions);
    /* In this order none is overwritten before it is copied, since they were opened in it. */
    (void)posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
    (void)posix_spawn_file_actions_adddup2(&actions, runner_end, HS_KEEPER_FD_RUNNER);
    (void)posix_spawn_file_actions_adddup2(&actions, keeper_end, HS_KEEPER_FD_DAEMON);
    (void)posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    (void)posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO);
    (void)posix_spawn_file_actions_addclosefrom_np(&actions, HS_KEEPER_FD_FIRST_FREE);

    HS_CLEANUP(posix_spawnattr_destroy) posix_spawnattr_t attributes;
    sigset_t all, none;
    (void)sigfillset(&all);
    (void)sigemptyset(&none);
    (void)posix_spawnattr_init(&attributes);
    (void)posix_spawnattr_setsigdefault(&attributes, &all);
    (void)posix_spawnattr_setsigmask(&attributes, &none);
    (void)posix_spawnattr_setflags(&attributes,
                                   POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    HS_AUTO_TEXTS char **environment = keeper_environment();
    r = -posix_spawn(ret, program, &actions, &attributes, (char *[]){program, NULL}, environment);
    return r < 0 ? hs_error_set(err, r, "start %s", program) : 0;
}
