/* SPDX-License-Identifier: Apache-2.0 */
/* The handler of the host's synchronous signals. */
#include "backends/process/native/cpu/fault.h"

#include <stdio.h>
#include <sys/mman.h>

#include "backends/process/native/cpu/cache.h"
#include "backends/process/native/memory/pager.h"

enum {
    PAGE_FAULT_TRAP = 14,
    PAGE_FAULT_WAS_WRITE = 1 << 1,
    HANDLER_STACK_BYTES = 256 << 10
};

static hs_stop last_fault;
static uint64_t last_fault_pc;

int hs_fault_init(hs_error *err) {
    static char stack[HANDLER_STACK_BYTES];
    if (sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) < 0)
        return hs_error_set(err, -errno, "set the signal stack");

    struct sigaction action = {
        .sa_sigaction = (void (*)(int, siginfo_t *, void *))hs_fault_entry,
        .sa_flags = SA_SIGINFO | SA_ONSTACK,
    };
    sigset_t faults;
    sigemptyset(&faults);
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    for (size_t i = 0; i < HS_COUNT(numbers); i++) {
        sigaddset(&faults, numbers[i]);
        if (sigaction(numbers[i], &action, NULL) < 0)
            return hs_error_set(err, -errno, "catch faults");
    }
    sigprocmask(SIG_UNBLOCK, &faults, NULL);
    return 0;
}

/* Judged by the guest's mappings, since the pager keeps the host's stricter. */
hs_stop hs_fault_at(uint64_t address, int prot) {
    const hs_region *region = hs_space_find(hs_own_space, address);
    hs_stop stop = {.kind = HS_STOP_FAULT, .signal = SIGSEGV, .address = address};
    stop.code = region ? SEGV_ACCERR : SEGV_MAPERR;
    if (region && hs_region_allows(region, prot)) { /* past the end of a file */
        stop.signal = SIGBUS;
        stop.code = BUS_ADRERR;
    }
    return stop;
}

void hs_fault_handle(int number, siginfo_t *info, ucontext_t *context) {
    greg_t *saved = context->uc_mcontext.gregs;
    const hs_origin *origin = hs_cache_origin((uint64_t)saved[REG_RIP]);
    if (!origin) {
        fprintf(stderr, "the engine itself faulted at %#llx, touching %p\n", saved[REG_RIP], info->si_addr);
        signal(number, SIG_DFL);
        return;
    }

    uint64_t address = (uint64_t)info->si_addr;
    int prot = saved[REG_ERR] & PAGE_FAULT_WAS_WRITE ? PROT_WRITE : PROT_READ;
    if (saved[REG_TRAPNO] != PAGE_FAULT_TRAP) {
        bool names_instruction = number == SIGILL || number == SIGFPE;
        last_fault = (hs_stop){.kind = HS_STOP_FAULT,
                               .signal = number,
                               .code = info->si_code,
                               .address = names_instruction ? origin->pc : 0};
    } else if (number == SIGSEGV && hs_pager_fault(address, prot)) {
        return;
    } else {
        last_fault = hs_fault_at(address, prot);
    }

    last_fault_pc = origin->pc;
    for (int i = 0; i < HS_REGISTER_COUNT; i++)
        if (origin->spilled & 1u << i)
            saved[hs_register_context_slots[i]] = (greg_t)HS_CONTEXT->spill[i];
    HS_CONTEXT->exit_index = HS_FAULT_EXIT_INDEX;
    saved[REG_RIP] = (greg_t)hs_switch_leave;
}

hs_stop hs_fault_take(hs_registers *registers) {
    registers->rip = last_fault_pc;
    return last_fault;
}
