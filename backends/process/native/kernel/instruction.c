/* SPDX-License-Identifier: Apache-2.0 */
/* Performs what the translator leaves to the engine. */
#include "backends/process/native/kernel/instruction.h"

#include "backends/process/native/cpu/cpuid.h"
#include "backends/process/native/cpu/fault.h"
#include "backends/process/native/kernel/clock.h"
#include "backends/process/native/kernel/delivery.h"
#include "backends/process/native/kernel/ending.h"
#include "backends/process/native/memory/guest.h"
#include "backends/process/native/schedule/queue.h"

enum {
    CARRY_FLAG = 1,
    ARITHMETIC_FLAGS = 0x8d5
};

static void set_pair(hs_registers *registers, uint64_t value) {
    registers->general[HS_RAX] = (uint32_t)value;
    registers->general[HS_RDX] = value >> 32;
}

static void identify(hs_registers *registers) {
    hs_cpuid answer =
        hs_cpuid_answer((uint32_t)registers->general[HS_RAX], (uint32_t)registers->general[HS_RCX]);
    registers->general[HS_RAX] = answer.eax;
    registers->general[HS_RBX] = answer.ebx;
    registers->general[HS_RCX] = answer.ecx;
    registers->general[HS_RDX] = answer.edx;
}

/* A 16-bit write keeps the rest of the register; a 32-bit one clears it. */
static void draw_random(hs_registers *registers, const hs_instruction *instruction) {
    uint64_t *into = &registers->general[instruction->operand_register];
    if (instruction->operand_bytes > sizeof(uint16_t))
        *into = 0;
    hs_machine_random(into, instruction->operand_bytes);
    registers->flags = (registers->flags & ~(uint64_t)ARITHMETIC_FLAGS) | CARRY_FLAG;
}

static void raise_fault(hs_thread *thread, uint64_t address, int access) {
    hs_stop fault = hs_fault_at(address, access);
    hs_signal_fault(thread, fault.signal, fault.code, fault.address);
}

static bool move_flags(hs_thread *thread, bool pushes) {
    hs_registers *registers = &thread->registers;
    uint64_t flags = hs_registers_flags(registers), *stack = &registers->general[HS_RSP];
    uint64_t address = pushes ? *stack - sizeof flags : *stack;
    if ((pushes ? HS_GUEST_PUT(address, flags) : HS_GUEST_GET(address, flags)) < 0) {
        raise_fault(thread, address, pushes ? PROT_WRITE : PROT_READ);
        return false;
    }
    hs_registers_set_flags(registers, flags);
    *stack = pushes ? address : address + sizeof flags;
    return true;
}

/* .NET resumes a saved context with IRETQ, which sets the flags and both pointers at once. */
static void return_from_interrupt(hs_thread *thread) {
    hs_registers *registers = &thread->registers;
    struct {
        uint64_t rip, code_segment, flags, stack, stack_segment;
    } frame;
    if (HS_GUEST_GET(registers->general[HS_RSP], frame) < 0) {
        raise_fault(thread, registers->general[HS_RSP], PROT_READ);
    } else if ((uint16_t)frame.code_segment != HS_USER_CODE_SEGMENT) {
        hs_unsupported("the instruction iretq into another code segment");
    } else {
        registers->rip = frame.rip;
        registers->general[HS_RSP] = frame.stack;
        hs_registers_set_flags(registers, frame.flags);
    }
}

void hs_instruction_perform(hs_thread *thread, const hs_instruction *instruction) {
    hs_registers *registers = &thread->registers;
    switch (instruction->operation) {
    case HS_OP_PAUSE:
        hs_schedule_yield();
        break;
    case HS_OP_CPUID:
        identify(registers);
        break;
    case HS_OP_XGETBV:
        set_pair(registers, hs_cpuid_host_xsave_mask() & HS_PROFILE_XSAVE_MASK);
        break;
    case HS_OP_RDTSCP:
        registers->general[HS_RCX] = 0;
        __attribute__((fallthrough));
    case HS_OP_RDTSC: /* at 1 GHz */
        set_pair(registers, hs_now_ns());
        break;
    case HS_OP_RDPID:
        registers->general[instruction->operand_register] = 0;
        break;
    case HS_OP_RDRAND:
        draw_random(registers, instruction);
        break;
    case HS_OP_PUSHF:
    case HS_OP_POPF:
        if (!move_flags(thread, instruction->operation == HS_OP_PUSHF))
            return;
        break;
    case HS_OP_IRET:
        return_from_interrupt(thread);
        return;
    case HS_OP_BREAKPOINT:
        registers->rip += instruction->length;
        hs_signal_fault(thread, SIGTRAP, SI_KERNEL, 0);
        return;
    default:
        hs_unsupported("the instruction %s", instruction->mnemonic);
        return;
    }
    registers->rip += instruction->length;
}
