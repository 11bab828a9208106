/* SPDX-License-Identifier: Apache-2.0 */
/* Code that is made, changed and withdrawn as the program runs. */
#include "check.h"

#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    WRITABLE = PROT_READ | PROT_WRITE,
    RUNNABLE = PROT_READ | PROT_EXEC,
    FAULTED = -1,
};

static sigjmp_buf escape;

static void on_fault(int number) {
    siglongjmp(escape, 1);
}

static int run(void *code) {
    if (sigsetjmp(escape, 1))
        return FAULTED;
    return ((int (*)(void))code)();
}

/* mov $value, %eax; ret */
static void compile(void *code, uint8_t value) {
    memcpy(code, (uint8_t[]){0xb8, value, 0, 0, 0, 0xc3}, 6);
}

__attribute__((noipa, aligned(16))) static int built_in(void) {
    return 1000;
}

int main(void) {
    signal(SIGSEGV, on_fault);
    void *flipped = mmap(NULL, PAGE, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int fd = memfd_create("code", 0);
    CHECK(ftruncate(fd, PAGE) == 0);
    void *written = mmap(NULL, PAGE, WRITABLE, MAP_SHARED, fd, 0);
    void *twin = mmap(NULL, PAGE, RUNNABLE, MAP_SHARED, fd, 0);
    void *text = (void *)((uintptr_t)built_in / PAGE * PAGE);
    CHECK(run(built_in) == 1000);

    for (uint8_t value = 1; value <= 3; value++) {
        compile(flipped, value);
        CHECK(mprotect(flipped, PAGE, RUNNABLE) == 0 && run(flipped) == value);
        CHECK(mprotect(flipped, PAGE, WRITABLE) == 0 && run(flipped) == FAULTED);

        compile(written, value);
        CHECK(run(twin) == value);

        CHECK(mprotect(text, PAGE, WRITABLE | RUNNABLE) == 0);
        compile(built_in, value);
        CHECK(mprotect(text, PAGE, RUNNABLE) == 0 && run(built_in) == value);
    }
    return passed();
}
