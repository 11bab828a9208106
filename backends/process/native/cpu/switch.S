/* SPDX-License-Identifier: Apache-2.0 */
/* Crossing between the engine and the guest. Each has its own C library, so a crossing swaps the
 * thread pointer and the vector state as well as the general registers. */

        .intel_syntax noprefix

/* Offsets in hs_registers, after the sixteen general ones; cpu.c asserts them. */
#define FLAGS 128
#define FS_BASE 136
#define VECTOR 144

.macro function name
        .globl \name
        .hidden \name
        .type \name, @function
        .p2align 4
\name:
.endm

/* Applies op to each general register but rax, with its offset. */
.macro each_register op
        .set slot, 8
        .irp register, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        \op \register, slot
        .set slot, slot + 8
        .endr
.endm
.macro load register, at
        mov \register, [rax + \at]
.endm
.macro store register, at
        mov [rax + \at], \register
.endm

        .text

function hs_switch_enter
        .irp register, rbx, rbp, r12, r13, r14, r15
        push \register
        .endr
        mov [rip + engine_stack], rsp
        mov [rip + guest_registers], rdi
        mov [rip + guest_entry], rsi

        mov eax, [rip + hs_switch_xsave_mask]
        xor edx, edx
        mov rcx, [rdi + VECTOR]
        xrstor64 [rcx]
        mov rax, [rdi + FS_BASE]
        wrfsbase rax
        push [rdi + FLAGS]
        popfq

        mov rax, rdi
        each_register load
        mov rax, [rax]
        jmp [rip + guest_entry]

function hs_switch_leave
        mov [rip + guest_rax], rax
        mov rax, [rip + guest_registers]
        each_register store
        mov rdi, rax
        mov rax, [rip + guest_rax]
        mov [rdi], rax

        mov rsp, [rip + engine_stack]
        pushfq
        pop [rdi + FLAGS]
        cld
        rdfsbase rax
        mov [rdi + FS_BASE], rax
        mov rax, [rip + hs_switch_engine_fs]
        wrfsbase rax
        mov eax, [rip + hs_switch_xsave_mask]
        xor edx, edx
        mov rcx, [rdi + VECTOR]
        xsaveopt64 [rcx]
        ldmxcsr [rip + default_mxcsr]

        .irp register, r15, r14, r13, r12, rbp, rbx
        pop \register
        .endr
        ret

/* The kernel has already saved the vector state, but leaves the thread pointer as it found it. */
function hs_switch_signal
        rdfsbase rax
        push rax
        mov rax, [rip + hs_switch_engine_fs]
        wrfsbase rax
        call hs_fault_handle@PLT
        pop rax
        wrfsbase rax
        ret

        .data
        .p2align 3
        .globl hs_switch_engine_fs, hs_switch_xsave_mask
        .hidden hs_switch_engine_fs, hs_switch_xsave_mask
engine_stack: .quad 0
guest_registers: .quad 0
guest_entry: .quad 0
guest_rax: .quad 0
hs_switch_engine_fs: .quad 0
hs_switch_xsave_mask: .long 0
default_mxcsr: .long 0x1f80

        .section .note.GNU-stack, "", @progbits
