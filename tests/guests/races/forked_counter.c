/* SPDX-License-Identifier: Apache-2.0 */
/* Two processes update a counter in shared memory without a lock. */
#include "race.h"

#include <sys/mman.h>
#include <sys/wait.h>

int main(int argc, char **argv) {
    read_variant(argc, argv);
    volatile int *counter =
        mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (fixed)
        __atomic_add_fetch(counter, 1, __ATOMIC_SEQ_CST);
    else
        *counter = *counter + 1; /* BUG */
    if (child == 0)
        _exit(0);
    wait(NULL);
    return *counter != 2;
}
