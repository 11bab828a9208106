/* SPDX-License-Identifier: Apache-2.0 */
/* What the translator rewrites: odd branches, RIP-relative operands, code made at run time, faults. */
#include "check.h"

#include <cpuid.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <x86intrin.h>

enum {
    ALIGNMENT_CHECK_FLAG = 1 << 18,
    LOAD_BYTES = 3
};

static uint64_t counter = 40;
static greg_t seen[NGREG];

static long count_with_loop(long times) {
    long sum = 0;
    __asm__ volatile("jrcxz 2f; 1: add $3, %0; loop 1b; 2:" : "+r"(sum), "+c"(times) : : "cc");
    return sum;
}

/* The carry must survive a tick, an indirect jump, a call and a return that pops an argument. */
static int carry_survives(void) {
    unsigned char carry;
    __asm__ volatile("lea -128(%%rsp), %%rsp; stc; jmp 2f;"
                     "1: ret $8;"
                     "2: lea 3f(%%rip), %%rax; jmp *%%rax;"
                     "3: push %%rax; call 1b; setc %0; lea 128(%%rsp), %%rsp"
                     : "=r"(carry)
                     :
                     : "rax", "cc", "memory");
    return carry;
}

/* IRETQ skips the trap, and brings back the stack pointer and a set carry. */
static int returns_from_interrupt(void) {
    unsigned char carry;
    __asm__ volatile("lea -128(%%rsp), %%rsp; mov %%rsp, %%rcx; mov %%ss, %%eax; push %%rax; push %%rcx;"
                     "stc; pushf; mov %%cs, %%eax; push %%rax; lea 1f(%%rip), %%rax; push %%rax;"
                     "clc; iretq; ud2;"
                     "1: setc %0; lea 128(%%rsp), %%rsp"
                     : "=r"(carry)
                     :
                     : "rax", "rcx", "cc", "memory");
    return carry;
}

/* Notes the registers, and steps over the faulting instruction. */
static void on_fault(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    memcpy(seen, registers, sizeof seen);
    registers[REG_RIP] += LOAD_BYTES;
}

static int faults_precisely(void) {
    long at;
    __asm__ volatile("lea 1f(%%rip), %0; mov $8, %%eax; mov $77, %%ecx; 1: call *8(%%rax)"
                     : "=&r"(at)
                     :
                     : "rax", "rcx", "memory");
    return seen[REG_RIP] == at && seen[REG_RAX] == 8 && seen[REG_RCX] == 77;
}

/* These are copied to memory far from the program, with a word of data at their end. */
__asm__(".pushsection .rodata\n"
        "template_start: mov $1000, %eax; lock addq $1, 1f(%rip); add 1f(%rip), %rax; ret; .p2align 3\n"
        "1: .quad 0\n"
        "template_end: .popsection");
extern const char template_start[] __attribute__((visibility("hidden")));
extern const char template_end[] __attribute__((visibility("hidden")));

static void check_generated_code(void) {
    char *code = mmap((void *)0x300000000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, template_start, (size_t)(template_end - template_start));
    long (*volatile run)(void) = (long (*)(void))code;
    CHECK(run() == 1001 && run() == 1002);
    for (int32_t constant = 0; constant < 3; constant++) {
        memcpy(code + 1, &constant, sizeof constant);
        CHECK(run() == 2 * constant + 3);
    }
}

static void *round_and_add(void *mode) {
    _MM_SET_ROUNDING_MODE((unsigned)(uintptr_t)mode);
    long double sum = 0;
    for (int i = 0; i < 100; i++) {
        sum += i;
        sched_yield();
    }
    return sum == 4950 && _MM_GET_ROUNDING_MODE() == (uintptr_t)mode ? mode : NULL;
}

int main(void) {
    CHECK(count_with_loop(0) == 0 && count_with_loop(100000) == 300000);
    CHECK(carry_survives());
    CHECK(returns_from_interrupt());
    CHECK(__atomic_add_fetch(&counter, 2, __ATOMIC_SEQ_CST) == 42);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    CHECK(faults_precisely());
    check_generated_code();

    __writeeflags(__readeflags() | ALIGNMENT_CHECK_FLAG);
    uint64_t flags = __readeflags();
    __writeeflags(flags & ~(uint64_t)ALIGNMENT_CHECK_FLAG);
    CHECK((flags & ALIGNMENT_CHECK_FLAG) && !(__readeflags() & ALIGNMENT_CHECK_FLAG));

    unsigned eax, ebx, ecx, edx, core;
    uint64_t before = __rdtsc();
    CHECK(__get_cpuid(1, &eax, &ebx, &ecx, &edx) && (edx & bit_SSE2) && __rdtscp(&core) > before);

    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, round_and_add, (void *)_MM_ROUND_UP) == 0);
    CHECK(round_and_add((void *)_MM_ROUND_DOWN) && pthread_join(thread, &result) == 0 && result);
    return passed();
}
