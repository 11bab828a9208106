/* SPDX-License-Identifier: Apache-2.0 */
/* Crossing between the engine and the guest. Each has its own C library, so a crossing swaps the
 * thread pointer and the vector state as well as the general registers.
 *
 * XSAVE and XRSTOR would be most of the cost, and usually the same thread goes on. So leaving only parks
 * the sixteen YMM registers and MXCSR, which is all that the engine disturbs, and the rest stays in the
 * CPU until hs_registers_put_away. */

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

/* For the registers that rdi points to. */
.macro whole_state op
        mov eax, [rip + hs_switch_xsave_mask]
        xor edx, edx
        mov rcx, [rdi + VECTOR]
        \op [rcx]
.endm

.macro each_vector op
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        \op \n
        .endr
.endm
.macro store_ymm n
        vmovaps [rip + parked_vectors + 32 * \n], ymm\n
        vorps ymm0, ymm0, ymm\n
.endm
.macro load_ymm n
        vmovaps ymm\n, [rip + parked_vectors + 32 * \n]
.endm
.macro load_xmm n
        vmovaps xmm\n, [rip + parked_vectors + 32 * \n]
.endm

.macro park
        stmxcsr [rip + parked_mxcsr]
        each_vector store_ymm
        vextractf128 xmm0, ymm0, 1
        vptest xmm0, xmm0
        setnz [rip + parked_upper_halves]
        vzeroupper
.endm

/* Loading upper halves that are zero would slow the guest's SSE code on some CPUs. */
.macro unpark
        ldmxcsr [rip + parked_mxcsr]
        cmp byte ptr [rip + parked_upper_halves], 0
        jne 8f
        vzeroupper
        each_vector load_xmm
        jmp 9f
8:      each_vector load_ymm
9:
.endm

        .text

function hs_registers_put_away
        mov rdi, [rip + hs_switch_parked]
        test rdi, rdi
        jz 1f
        unpark
        whole_state xsaveopt64
        vzeroupper
        ldmxcsr [rip + default_mxcsr]
        mov qword ptr [rip + hs_switch_parked], 0
1:      ret

function hs_switch_enter
        .irp register, rbx, rbp, r12, r13, r14, r15
        push \register
        .endr
        mov [rip + engine_stack], rsp
        mov [rip + guest_registers], rdi
        mov [rip + guest_entry], rsi

        cmp rdi, [rip + hs_switch_parked]
        jne 1f
        unpark
        jmp 2f
1:      whole_state xrstor64
2:      mov qword ptr [rip + hs_switch_parked], 0
        mov rax, [rdi + FS_BASE]
        wrfsbase rax
        push qword ptr [rdi + FLAGS]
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
        pop qword ptr [rdi + FLAGS]
        cld
        rdfsbase rax
        mov [rdi + FS_BASE], rax
        mov rax, [rip + hs_switch_engine_fs]
        wrfsbase rax

        cmp byte ptr [rip + hs_switch_may_park], 0
        je 1f
        park
        mov [rip + hs_switch_parked], rdi
        jmp 2f
1:      whole_state xsaveopt64
2:      ldmxcsr [rip + default_mxcsr]

        .irp register, r15, r14, r13, r12, rbp, rbx
        pop \register
        .endr
        ret

        .data
        .irp name, hs_switch_engine_fs, hs_switch_xsave_mask, hs_switch_parked, hs_switch_may_park
        .globl \name
        .hidden \name
        .endr
        .p2align 5
parked_vectors: .zero 32 * 16
hs_switch_parked: .quad 0
engine_stack: .quad 0
guest_registers: .quad 0
guest_entry: .quad 0
guest_rax: .quad 0
hs_switch_engine_fs: .quad 0
hs_switch_xsave_mask: .long 0
default_mxcsr: .long 0x1f80
parked_mxcsr: .long 0
parked_upper_halves: .byte 0
hs_switch_may_park: .byte 0

        .section .note.GNU-stack, "", @progbits
