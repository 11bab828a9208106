/* SPDX-License-Identifier: Apache-2.0 */
/* The frame that a signal handler finds on its stack, laid out as by Linux on x86-64. */
#include "backends/process/native/kernel/signal_frame.h"

#include <assert.h>

#include "backends/process/native/cpu/cpuid.h"
#include "backends/process/native/kernel/calls.h"
#include "backends/process/native/kernel/signal.h"
#include "backends/process/native/memory/guest.h"
#include "backends/process/native/schedule/races.h"

enum {
    RED_ZONE_BYTES = 128,
    SIGNAL_STACK_BYTES_MIN = 2048,
    CONTEXT_HAS_XSAVE = 1,
    PAGE_FAULT_TRAP = 14,
    COMPONENT_X87 = 1,
    COMPONENT_SSE = 2,
    MXCSR_BITS = 0xffff,
};

typedef struct frame {
    uint64_t return_address;
    uint64_t flags;
    uint64_t link;
    stack_t stack;
    mcontext_t machine;
    uint64_t mask;
    siginfo_t info;
} frame;
static_assert(sizeof(frame) == 440, "the kernel's rt_sigframe");

static bool is_on_signal_stack(const hs_thread *thread) {
    return thread->registers.general[HS_RSP] - (uint64_t)thread->signal_stack.ss_sp - 1 <
           thread->signal_stack.ss_size;
}

static stack_t signal_stack_of(const hs_thread *thread) {
    stack_t stack = thread->signal_stack;
    stack.ss_flags = stack.ss_size == 0 ? SS_DISABLE : is_on_signal_stack(thread) ? SS_ONSTACK : 0;
    return stack;
}

long hs_sys_sigaltstack(hs_call *call) {
    hs_thread *thread = call->thread;
    stack_t old = signal_stack_of(thread), wanted;
    if (call->args[0]) {
        if (HS_GUEST_GET(call->args[0], wanted) < 0)
            return -EFAULT;
        if (is_on_signal_stack(thread))
            return -EPERM;
        if (wanted.ss_flags != 0 && wanted.ss_flags != SS_DISABLE && wanted.ss_flags != SS_ONSTACK)
            return -EINVAL;
        if (wanted.ss_flags != SS_DISABLE && wanted.ss_size < SIGNAL_STACK_BYTES_MIN)
            return -ENOMEM;
        thread->signal_stack = wanted.ss_flags == SS_DISABLE ? (stack_t){0} : wanted;
    }
    return call->args[1] ? HS_GUEST_PUT(call->args[1], old) : 0;
}

static struct _xsave_hdr *header_of(uint8_t *area) {
    return &((struct _xstate *)area)->xstate_hdr;
}

/* XSAVEOPT leaves old bytes where a component is in its initial state. The guest must not see them:
 * they depend on when the engine happened to be entered. */
static void copy_vector(uint8_t *to, uint8_t *from) {
    struct _fpstate *legacy = (struct _fpstate *)to;
    uint64_t in_use = header_of(from)->xstate_bv;
    memset(to, 0, HS_XSAVE_BYTES);
    memcpy(to, from, in_use & ~(uint64_t)(COMPONENT_X87 | COMPONENT_SSE) ? HS_XSAVE_BYTES : sizeof *legacy);
    if (!(in_use & COMPONENT_X87)) {
        *legacy = (struct _fpstate){.cwd = HS_X87_CONTROL_AT_START, .mxcsr = legacy->mxcsr};
        memcpy(legacy->_xmm, ((struct _fpstate *)from)->_xmm, sizeof legacy->_xmm);
    }
    if (!(in_use & COMPONENT_SSE))
        memset(legacy->_xmm, 0, sizeof legacy->_xmm);
    header_of(to)->xstate_bv = in_use | COMPONENT_X87 | COMPONENT_SSE;
}

int hs_signal_enter(hs_thread *thread, const siginfo_t *info, const hs_signal_action *action) {
    hs_registers *registers = &thread->registers;
    bool switches = (action->flags & SA_ONSTACK) && signal_stack_of(thread).ss_flags == 0;
    uint64_t top = switches ? (uint64_t)thread->signal_stack.ss_sp + thread->signal_stack.ss_size
                            : registers->general[HS_RSP] - RED_ZONE_BYTES;
    uint64_t vector_address = (top - HS_XSAVE_BYTES) & -(uint64_t)HS_XSAVE_ALIGNMENT;
    uint64_t address = ((vector_address - sizeof(frame)) & -UINT64_C(16)) - sizeof(uint64_t);
    if ((switches || is_on_signal_stack(thread)) && address < (uint64_t)thread->signal_stack.ss_sp)
        return -EFAULT;
    if (hs_guest_reach(address, top - address, PROT_WRITE) < top - address)
        return -EFAULT;

    frame *saved = (frame *)address;
    *saved = (frame){
        .return_address = action->restorer,
        .flags = CONTEXT_HAS_XSAVE,
        .stack = signal_stack_of(thread),
        .machine.fpregs = (fpregset_t)vector_address,
        .mask = thread->mask_is_temporary ? thread->mask_before_call : thread->signal_mask,
        .info = *info,
    };
    thread->mask_is_temporary = false;
    greg_t *general = saved->machine.gregs;
    for (int i = 0; i < HS_REGISTER_COUNT; i++)
        general[hs_register_context_slots[i]] = (greg_t)registers->general[i];
    general[REG_RIP] = (greg_t)registers->rip;
    general[REG_EFL] = (greg_t)hs_registers_flags(registers);
    general[REG_CSGSFS] = HS_USER_CODE_SEGMENT;
    if (info->si_signo == SIGSEGV && (info->si_code == SEGV_MAPERR || info->si_code == SEGV_ACCERR)) {
        general[REG_TRAPNO] = PAGE_FAULT_TRAP;
        general[REG_CR2] = (greg_t)info->si_addr;
    }
    hs_registers_put_away();
    copy_vector((uint8_t *)vector_address, registers->vector);

    hs_races_enter_handler(thread);
    registers->rip = action->handler;
    registers->general[HS_RSP] = address;
    registers->general[HS_RDI] = (uint64_t)info->si_signo;
    registers->general[HS_RSI] = (uint64_t)&saved->info;
    registers->general[HS_RDX] = (uint64_t)&saved->flags;
    registers->general[HS_RAX] = 0;
    hs_registers_set_flags(registers, 0);
    hs_registers_reset_vector(registers);
    return 0;
}

/* Reserved bits would make XRSTOR fault in the engine. */
static int load_vector(hs_registers *registers, uint64_t address) {
    hs_registers_reset_vector(registers);
    if (address && hs_guest_read(address, registers->vector, HS_XSAVE_BYTES) < 0)
        return -EFAULT;
    struct _xsave_hdr *header = header_of(registers->vector);
    *header = (struct _xsave_hdr){.xstate_bv = header->xstate_bv & hs_cpuid_host_xsave_mask()};
    ((struct _fpstate *)registers->vector)->mxcsr &= MXCSR_BITS;
    return 0;
}

int hs_signal_leave(hs_thread *thread) {
    hs_registers *registers = &thread->registers;
    hs_races_leave_handler(thread);
    frame saved;
    if (HS_GUEST_GET(registers->general[HS_RSP] - sizeof saved.return_address, saved) < 0 ||
        load_vector(registers, (uint64_t)saved.machine.fpregs) < 0)
        return -EFAULT;
    const greg_t *general = saved.machine.gregs;
    for (int i = 0; i < HS_REGISTER_COUNT; i++)
        registers->general[i] = (uint64_t)general[hs_register_context_slots[i]];
    registers->rip = (uint64_t)general[REG_RIP];
    hs_registers_set_flags(registers, (uint64_t)general[REG_EFL]);
    hs_signal_set_mask(thread, saved.mask);
    return 0;
}
