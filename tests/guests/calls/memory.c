/* SPDX-License-Identifier: Apache-2.0 */
/* mmap, munmap, mprotect, madvise, mremap and brk. */
#include "check.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define PAGE 4096L

static sigjmp_buf escape;
static volatile int fault_code;

static void on_fault(int number, siginfo_t *info, void *context) {
    fault_code = info->si_code;
    siglongjmp(escape, 1);
}

/* 0 if the write works, else the fault's code. */
static int try_write(volatile char *address) {
    fault_code = 0;
    if (sigsetjmp(escape, 1) == 0)
        *address = 1;
    return fault_code;
}

static char *map(void *hint, long size, int flags) {
    return mmap(hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

static int descend(int pages) {
    volatile char frame[PAGE];
    frame[0] = 1;
    return pages > 0 ? descend(pages - 1) + frame[0] : 0;
}

static void check_stack_growth(void) {
    struct rlimit stack;
    CHECK(getrlimit(RLIMIT_STACK, &stack) == 0);
    stack.rlim_cur = 4096 * PAGE;
    CHECK(setrlimit(RLIMIT_STACK, &stack) == 0 && descend(3000) == 3000);
}

static void check_ends_of_files(void) {
    char *shared = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, open("given.txt", O_RDONLY), 0);
    CHECK(shared != MAP_FAILED);
    CHECK_FAILS(open(shared + PAGE, O_RDONLY), EFAULT);

    int fd = memfd_create("growing", 0);
    char *early = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
    CHECK(write(fd, "given.txt", 9) == 9 && access(early, R_OK) == 0);
}

int main(void) {
    check_stack_growth();
    check_ends_of_files();
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    char *area = map(NULL, 4 * PAGE, 0);
    CHECK(area != MAP_FAILED && area[0] == 0 && try_write(area + 3 * PAGE) == 0);
    CHECK(mprotect(area + PAGE, PAGE, PROT_READ) == 0 && try_write(area + PAGE) == SEGV_ACCERR);
    CHECK(munmap(area + 2 * PAGE, PAGE) == 0 && try_write(area + 2 * PAGE) == SEGV_MAPERR);
    CHECK_FAILS(mprotect(area, 4 * PAGE, PROT_READ | PROT_WRITE), ENOMEM);
    CHECK(try_write(area + PAGE) == 0);
    CHECK_FAILS(msync(area, 4 * PAGE, MS_ASYNC), ENOMEM);
    CHECK_FAILS(map(area, PAGE, MAP_FIXED_NOREPLACE), EEXIST);
    CHECK(map(area + 2 * PAGE, PAGE, MAP_FIXED_NOREPLACE) == area + 2 * PAGE);
    CHECK(madvise(area + 3 * PAGE, PAGE, MADV_DONTNEED) == 0 && area[3 * PAGE] == 0 && area[PAGE] == 1);
    CHECK(madvise(area + PAGE, PAGE, MADV_COLD) == 0 && area[PAGE] == 1);

    unsigned char resident[4];
    CHECK(mincore(area, 4 * PAGE, resident) == 0 && (resident[1] & 1));
    CHECK_FAILS(mincore(area, PAGE, BAD_POINTER), EFAULT);
    CHECK_FAILS(map(NULL, 0, 0), EINVAL);
    CHECK_FAILS(map(area + 1, PAGE, MAP_FIXED), EINVAL);
    CHECK_FAILS(munmap(area + 1, PAGE), EINVAL);
    CHECK_FAILS(map(NULL, 1L << 60, 0), ENOMEM);

    CHECK_FAILS(mremap(area, 2 * PAGE, 3 * PAGE, 0), ENOMEM);
    char *moved = mremap(area, 2 * PAGE, 1000 * PAGE, MREMAP_MAYMOVE);
    CHECK(moved != MAP_FAILED && moved[PAGE] == 1 && moved[999 * PAGE] == 0);
    CHECK(try_write(area) == SEGV_MAPERR);
    CHECK(mremap(moved, 1000 * PAGE, 2 * PAGE, 0) == moved && try_write(moved + 2 * PAGE) == SEGV_MAPERR);
    CHECK(mremap(moved, 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, area) == area && area[PAGE] == 1);

    long top = (syscall(SYS_brk, 0) + PAGE - 1) / PAGE * PAGE;
    CHECK(syscall(SYS_brk, top + PAGE) == top + PAGE && try_write((char *)top) == 0);
    CHECK(syscall(SYS_brk, top) == top && try_write((char *)top) == SEGV_MAPERR);
    return passed();
}
