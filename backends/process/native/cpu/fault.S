/* SPDX-License-Identifier: Apache-2.0 */
/* The way into the signal handler. The kernel has already saved the vector state, but leaves the thread
 * pointer as it found it. */

        .intel_syntax noprefix

        .globl hs_fault_entry
        .hidden hs_fault_entry, hs_switch_engine_fs
        .type hs_fault_entry, @function
        .p2align 4
hs_fault_entry:
        rdfsbase rax
        push rax
        mov rax, [rip + hs_switch_engine_fs]
        wrfsbase rax
        call hs_fault_handle@PLT
        pop rax
        wrfsbase rax
        ret

        .section .note.GNU-stack, "", @progbits
