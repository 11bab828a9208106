/* SPDX-License-Identifier: Apache-2.0 */
/* System V shared memory. */
#include "check.h"

#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>

enum {
    BYTES = 5000,
    PAGE = 4096
};

static long attachments(int id) {
    struct shmid_ds status;
    return shmctl(id, IPC_STAT, &status) < 0 ? -1 : (long)status.shm_nattch;
}

int main(void) {
    key_t key = 0x48000000 + getpid();
    CHECK_FAILS(shmget(key, BYTES, 0600), ENOENT);
    CHECK_FAILS(shmget(IPC_PRIVATE, 0, 0600), EINVAL);
    int id = shmget(key, BYTES, IPC_CREAT | IPC_EXCL | 0600);
    CHECK(id >= 0 && shmget(key, 1, 0) == id);
    CHECK_FAILS(shmget(key, BYTES, IPC_CREAT | IPC_EXCL | 0600), EEXIST);
    CHECK_FAILS(shmget(key, BYTES + 1, 0), EINVAL);

    char *first = shmat(id, NULL, 0), *second = shmat(id, NULL, SHM_RDONLY);
    CHECK(attachments(id) == 2 && second[PAGE] == 0);
    CHECK_FAILS(shmat(id, first, 0), EINVAL);
    CHECK_FAILS(getcwd(second, PAGE) ? 0 : -1, EFAULT);
    if (fork() == 0) {
        first[PAGE] = (char)attachments(id);
        _exit(0);
    }
    CHECK(wait(NULL) > 0 && second[PAGE] == 4 && attachments(id) == 2);

    struct shmid_ds status;
    CHECK(shmctl(id, IPC_STAT, &status) == 0 && status.shm_segsz == BYTES && status.shm_cpid == getpid());
    CHECK_FAILS(shmctl(id, IPC_STAT, BAD_POINTER), EFAULT);
    status.shm_perm.mode = 0400;
    CHECK(shmctl(id, IPC_SET, &status) == 0);
    CHECK_FAILS(shmat(id, NULL, 0), EACCES);

    CHECK(shmctl(id, IPC_RMID, NULL) == 0 && attachments(id) == 2);
    CHECK_FAILS(shmget(key, BYTES, 0), ENOENT);
    CHECK_FAILS(shmdt(first + PAGE), EINVAL);
    CHECK(mprotect(first, PAGE, PROT_READ) == 0 && shmdt(first) == 0 && attachments(id) == 1);
    CHECK(second[PAGE] == 4 && munmap(second, BYTES) == 0);
    CHECK_FAILS(attachments(id), EINVAL);
    return passed();
}
