/* SPDX-License-Identifier: Apache-2.0 */
/* Feeds libdw's unwinder with the guest's registers and memory. It follows .eh_frame or .debug_frame, and
 * the frame pointer through code that has neither. Go code is walked by its own tables. */
#include "backends/process/native/symbols/unwind.h"

#include "backends/process/native/memory/guest.h"
#include "backends/process/native/memory/space.h"
#include "backends/process/native/symbols/go.h"
#include "protocol/base/containers.h"
#include "protocol/base/text.h"

enum {
    DEPTH_MAX = 256,
    ONLY_THREAD = 1,
};

/* libdw takes one context for the life of a session, so each walk puts its thread here. */
static hs_registers walked;

static pid_t next_thread(Dwfl *dwfl, void *context, void **thread) {
    bool first = !*thread;
    *thread = &walked;
    return first ? ONLY_THREAD : 0;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context) {
    return HS_GUEST_GET(address, *word) == 0;
}

static bool set_registers(Dwfl_Thread *thread, void *context) {
    static const hs_register dwarf_order[HS_REGISTER_COUNT] = {
        HS_RAX, HS_RDX, HS_RCX, HS_RBX, HS_RSI, HS_RDI, HS_RBP, HS_RSP,
        HS_R8,  HS_R9,  HS_R10, HS_R11, HS_R12, HS_R13, HS_R14, HS_R15,
    };
    Dwarf_Word values[HS_REGISTER_COUNT + 1] = {[HS_REGISTER_COUNT] = walked.rip};
    for (size_t i = 0; i < HS_REGISTER_COUNT; i++)
        values[i] = walked.general[dwarf_order[i]];
    return dwfl_thread_state_registers(thread, 0, HS_COUNT(values), values);
}

/* libdw learns the architecture from an ELF file that must outlive the session, as no module does. */
static void attach(Dwfl *modules) {
    static const Dwfl_Thread_Callbacks callbacks = {
        .next_thread = next_thread,
        .memory_read = read_word,
        .set_initial_registers = set_registers,
    };
    static Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_machine = EM_X86_64,
    };
    if (dwfl_pid(modules) < 0)
        HS_ASSERT(dwfl_attach_state(modules, elf_memory((char *)&header, sizeof header), ONLY_THREAD,
                                    &callbacks, NULL));
}

static bool is_code(uint64_t address) {
    const hs_region *region = hs_space_find(hs_own_space, address);
    return region && (region->prot & PROT_EXEC);
}

static int add_frame(Dwfl_Frame *frame, void *context) {
    uint64_t **addresses = context;
    Dwarf_Addr address;
    bool interrupted;
    if (!dwfl_frame_pc(frame, &address, &interrupted))
        return DWARF_CB_ABORT;
    if (!interrupted && !is_code(--address))
        return DWARF_CB_ABORT;
    arrput(*addresses, address);
    return arrlenu(*addresses) < DEPTH_MAX ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* A frame that is not empty holds its caller's frame pointer, just under the return address. */
static uint64_t *unwind_go(void) {
    uint64_t *addresses = NULL;
    uint64_t pc = walked.rip, sp = walked.general[HS_RSP], bp = walked.general[HS_RBP];
    for (hs_go_frame frame; arrlenu(addresses) < DEPTH_MAX && hs_go_frame_at(hs_module_at(pc), pc, &frame);) {
        arrput(addresses, pc);
        bool has_switched = (frame.flags & HS_GO_SP_WRITE) && arrlenu(addresses) > 1;
        if (has_switched && frame.size > 0 && hs_text_is(frame.function, "runtime.systemstack"))
            sp = bp + sizeof bp; /* back to the goroutine's stack */
        else if (has_switched || (frame.flags & HS_GO_TOP_FRAME))
            break;
        else
            sp += frame.size;
        if (HS_GUEST_GET(sp, pc) < 0 || (frame.size > 0 && HS_GUEST_GET(sp - sizeof bp, bp) < 0))
            break;
        sp += sizeof pc;
        /* A signal makes it seem that the instruction which it interrupted has called these. */
        pc -= !hs_text_is(frame.function, "runtime.sigpanic") &&
              !hs_text_is(frame.function, "runtime.asyncPreempt");
    }
    return addresses;
}

uint64_t *hs_unwind(Dwfl *modules, const hs_registers *registers) {
    walked = *registers;
    uint64_t *addresses = unwind_go();
    if (addresses)
        return addresses;

    /* A call through a bad pointer has pushed its return address and nothing else. */
    uint64_t caller;
    if (!is_code(walked.rip) && HS_GUEST_GET(walked.general[HS_RSP], caller) == 0 && is_code(caller)) {
        arrput(addresses, walked.rip);
        walked.rip = caller - 1;
        walked.general[HS_RSP] += sizeof caller;
    }

    attach(modules);
    (void)dwfl_getthread_frames(modules, ONLY_THREAD, add_frame, &addresses);
    if (!addresses)
        arrput(addresses, walked.rip);
    return addresses;
}
