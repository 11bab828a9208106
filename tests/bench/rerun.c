/* SPDX-License-Identifier: Apache-2.0 */
/* rerun SECONDS COMMAND...: runs the command again and again, and prints how often a second. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>

extern char **environ;

static double now_secs(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    double began = now_secs();
    long runs = 0;
    for (; now_secs() - began < strtod(argv[1], NULL); runs++) {
        pid_t child;
        int status;
        if (posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ) != 0 ||
            waitpid(child, &status, 0) < 0 || status != 0)
            return 1;
    }
    printf("%f\n", (double)runs / (now_secs() - began));
    return 0;
}
