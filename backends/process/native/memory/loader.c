/* SPDX-License-Identifier: Apache-2.0 */
/* Maps a program, and builds its stack. */
#include "backends/process/native/memory/loader.h"

#include <limits.h>

#include "backends/process/compilers.h"
#include "backends/process/native/cpu/cpuid.h"
#include "backends/process/native/files/table.h"
#include "backends/process/native/memory/guest.h"
#include "backends/process/native/memory/regions.h"
#include "backends/process/native/memory/space.h"
#include "backends/search/channel.h"

/* The arguments and environment get a multiple of this above the first stack pointer, so that a replay
 * from another shell has the same addresses. */
#define ARGUMENT_ROOM_BYTES (256 * HS_KIB)
#define STACK_BYTES_MAX (256 * HS_MIB)
#define STACK_GAP_BYTES HS_MIB

enum {
    CLOCK_TICKS_PER_SECOND = 100,
    SIGNAL_STACK_BYTES_MIN = 3632,
    RANDOM_BYTES = 16
};

typedef struct placed {
    uint64_t bias;
    uint64_t end;
    uint64_t segments_address;
} placed;

#define EACH_LOAD(segment, elf)                                                                              \
    for (const Elf64_Phdr *(segment) = (elf)->segments; (segment) < (elf)->segments + (elf)->header.e_phnum; \
         (segment)++)                                                                                        \
        if ((segment)->p_type == PT_LOAD && (segment)->p_memsz > 0)

static int prot_of(const Elf64_Phdr *segment) {
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

static int map_segment(const hs_elf *elf, const Elf64_Phdr *segment, uint64_t bias) {
    uint64_t start = bias + segment->p_vaddr, data_end = start + segment->p_filesz;
    hs_region from_file = {
        .start = HS_PAGE_DOWN(start),
        .end = segment->p_filesz ? HS_PAGE_UP(data_end) : HS_PAGE_DOWN(start),
        .prot = prot_of(segment),
        .has_backing = true,
        .backing = elf->file,
        .file_offset = HS_PAGE_DOWN(segment->p_offset),
    };
    hs_region zeroed = {
        .start = from_file.end, .end = HS_PAGE_UP(start + segment->p_memsz), .prot = from_file.prot};

    int r = from_file.end > from_file.start ? hs_space_map(&from_file) : 0;
    if (r == 0 && segment->p_memsz > segment->p_filesz && from_file.end > data_end)
        memset((void *)data_end, 0, hs_guest_reach(data_end, from_file.end - data_end, PROT_WRITE));
    return r == 0 && zeroed.end > zeroed.start ? hs_space_map(&zeroed) : r;
}

static int map_elf(const hs_elf *elf, placed *ret) {
    uint64_t low = UINT64_MAX, high = 0, alignment = HS_PAGE_BYTES;
    EACH_LOAD(segment, elf) {
        low = HS_MIN(low, HS_PAGE_DOWN(segment->p_vaddr));
        high = HS_MAX(high, HS_PAGE_UP(segment->p_vaddr + segment->p_memsz));
        if (segment->p_align <= HS_GIB && __builtin_popcountll(segment->p_align) == 1)
            alignment = HS_MAX(alignment, segment->p_align);
    }
    *ret = (placed){0};
    if (elf->header.e_type == ET_DYN) {
        uint64_t room = hs_space_find_room(high - low + alignment - HS_PAGE_BYTES, HS_GUEST_END);
        ret->bias = ((room + alignment - 1) & -alignment) - low;
    }
    if (low >= high || !hs_space_allows(ret->bias + low, high - low) ||
        !hs_space_is_free(ret->bias + low, high - low))
        return -ENOMEM;
    ret->end = ret->bias + high;

    EACH_LOAD(segment, elf) {
        int r = map_segment(elf, segment, ret->bias);
        if (r < 0)
            return r;
        if (elf->header.e_phoff - segment->p_offset < segment->p_filesz)
            ret->segments_address = ret->bias + segment->p_vaddr + (elf->header.e_phoff - segment->p_offset);
    }
    return 0;
}

static size_t count_strings(const hs_strings *strings) {
    size_t count = 0;
    for (size_t offset = 0; offset < strings->count; offset++)
        count += strings->items[offset] == '\0';
    return count;
}

static uint64_t argument_room(const hs_image *image) {
    uint64_t pointers =
        (count_strings(&image->arguments) + count_strings(&image->environment)) * sizeof(uint64_t);
    uint64_t rest = PATH_MAX + 2 * HS_PAGE_BYTES; /* the name, the auxiliary vector and alignment */
    uint64_t needed = image->arguments.count + image->environment.count + pointers + rest;
    return (needed / ARGUMENT_ROOM_BYTES + 1) * ARGUMENT_ROOM_BYTES;
}

static uint64_t stack_bottom(uint64_t limit) {
    return hs_own_space->stack_pointer_at_start - HS_PAGE_UP(HS_MIN(limit, STACK_BYTES_MAX));
}

/* The inaccessible gap below it is room to grow, and makes an overflow fault whatever is mapped later. */
static int map_stack(const hs_image *image, uint64_t limit) {
    hs_region stack = {.start = stack_bottom(limit), .end = HS_GUEST_END, .prot = PROT_READ | PROT_WRITE};
    hs_region gap = {.start = stack_bottom(STACK_BYTES_MAX) - STACK_GAP_BYTES, .end = stack.start};
    for (int i = 0; i < image->program.header.e_phnum; i++)
        if (image->program.segments[i].p_type == PT_GNU_STACK)
            stack.prot |= prot_of(&image->program.segments[i]);
    return hs_space_map(&stack) ?: hs_space_map(&gap);
}

void hs_stack_grow(uint64_t old_limit, uint64_t limit) {
    const hs_region *stack = hs_space_find(hs_own_space, hs_own_space->stack_pointer_at_start);
    if (stack && limit > old_limit)
        (void)hs_space_protect(stack_bottom(limit), stack_bottom(old_limit), stack->prot);
}

static uint64_t put_bytes(uint64_t *top, const void *bytes, size_t size) {
    *top -= size;
    if (size > 0)
        memcpy((void *)*top, bytes, size);
    return *top;
}

static uint64_t *put_pointers(uint64_t *words, uint64_t address, const hs_strings *strings) {
    for (size_t offset = 0; offset < strings->count; offset += strlen(strings->items + offset) + 1)
        *words++ = address + offset;
    *words++ = 0;
    return words;
}

/* There is no AT_SYSINFO_EHDR: without a vDSO, every runtime reads its clocks by system call. */
static void fill_stack(const hs_image *image, const placed *program, const placed *interpreter) {
    uint8_t random[RANDOM_BYTES];
    hs_machine_random(random, sizeof random);
    uint64_t top = HS_GUEST_END - sizeof(uint64_t);
    uint64_t random_address = put_bytes(&top, random, sizeof random);
    uint64_t platform = put_bytes(&top, "x86_64", sizeof "x86_64");
    uint64_t name = put_bytes(&top, image->name, strlen(image->name) + 1);
    /* Page-aligned, so that an argument's alignment does not depend on the environment's length. */
    top = HS_PAGE_DOWN(top - image->arguments.count - image->environment.count) + image->arguments.count +
          image->environment.count;
    uint64_t environment = put_bytes(&top, image->environment.items, image->environment.count);
    uint64_t arguments = put_bytes(&top, image->arguments.items, image->arguments.count);

    const uint64_t auxiliary[][2] = {
        {AT_MINSIGSTKSZ, SIGNAL_STACK_BYTES_MIN},
        {AT_HWCAP, hs_cpuid_answer(1, 0).edx},
        {AT_PAGESZ, HS_PAGE_BYTES},
        {AT_CLKTCK, CLOCK_TICKS_PER_SECOND},
        {AT_PHDR, program->segments_address},
        {AT_PHENT, sizeof(Elf64_Phdr)},
        {AT_PHNUM, image->program.header.e_phnum},
        {AT_BASE, interpreter->bias},
        {AT_FLAGS, 0},
        {AT_ENTRY, program->bias + image->program.header.e_entry},
        {AT_UID, HS_GUEST_UID},
        {AT_EUID, HS_GUEST_UID},
        {AT_GID, HS_GUEST_GID},
        {AT_EGID, HS_GUEST_GID},
        {AT_SECURE, 0},
        {AT_RANDOM, random_address},
        {AT_HWCAP2, 0},
        {AT_EXECFN, name},
        {AT_PLATFORM, platform},
        {AT_NULL, 0},
    };
    uint64_t *count = (uint64_t *)hs_own_space->stack_pointer_at_start;
    uint64_t *words = put_pointers(count + 1, arguments, &image->arguments);
    *count = (uint64_t)(words - count - 2);
    words = put_pointers(words, environment, &image->environment);
    memcpy(words, auxiliary, sizeof auxiliary);
}

static void name_process(const hs_image *image, hs_thread *thread) {
    hs_process *process = thread->process;
    hs_arena_free(process->program);
    hs_arena_free(process->arguments);
    process->program = hs_arena_strdup(HS_WORLD, image->program.file.path ?: image->name);
    hs_files_set_program(process, image->program.node);
    process->arguments_size = image->arguments.count;
    process->environment_size = image->environment.count;
    process->arguments = hs_arena_alloc(HS_WORLD, process->arguments_size + process->environment_size);
    memcpy(process->arguments, image->arguments.items, process->arguments_size);
    if (process->environment_size > 0)
        memcpy(process->arguments + process->arguments_size, image->environment.items,
               process->environment_size);
    strncpy(thread->name, basename(image->name), sizeof thread->name - 1);
}

static void note_compiler(const hs_image *image) {
    hs_trail *trail = hs_the_options.trail;
    if (!trail->remark)
        trail->remark = hs_compiler_find(image->name, image->arguments.items, image->arguments.count);
}

int hs_image_load(const hs_image *image, hs_thread *thread) {
    hs_space *space = hs_own_space;
    placed program = {0}, interpreter = {0};
    space->stack_pointer_at_start = HS_GUEST_END - argument_room(image);
    int r = map_stack(image, thread->process->limits[RLIMIT_STACK].rlim_cur);
    if (r == 0)
        r = map_elf(&image->program, &program);
    if (r == 0 && image->has_interpreter)
        r = map_elf(&image->interpreter, &interpreter);
    if (r < 0)
        return r;

    space->program_identity = image->program.file.identity;
    space->break_start = space->break_end =
        image->program.header.e_type == ET_DYN ? HS_GUEST_BREAK : program.end;
    fill_stack(image, &program, &interpreter);
    name_process(image, thread);
    note_compiler(image);

    hs_registers_init(&thread->registers);
    thread->registers.general[HS_RSP] = space->stack_pointer_at_start;
    thread->registers.rip = image->has_interpreter ? interpreter.bias + image->interpreter.header.e_entry
                                                   : program.bias + image->program.header.e_entry;
    return 0;
}
