/* SPDX-License-Identifier: Apache-2.0 */
/* The C library's own books, of threads and of the heap, are raced over in every program and hardly ever
 * hold its bug. They keep the least weight, so that nothing shared is left out. */
#include "backends/process/native/schedule/weights.h"

#include <sys/syscall.h>

#include "backends/process/native/memory/space.h"
#include "protocol/base/text.h"

enum {
    WEIGHT_SCHEDULING_CALL = 3, /* there is an atomic just before it */
    WEIGHT_LIBRARY_ACCESS = 4,
    WEIGHT_CALL = 8,
    WEIGHT_FULL = 16,
    WEIGHT_RENAMING_CALL = 96, /* it changes what every thread finds in the file system */
    WEIGHT_GENERATED = 192, /* under a JIT, these few sites are the program and the many others its runtime */
    THREAD_BLOCK_BYTES = 2304, /* glibc's struct pthread, at the thread pointer */
};

uint8_t hs_weight_of_call(long number) {
    switch (number) {
    case SYS_futex:
    case SYS_clone:
    case SYS_sched_yield:
        return WEIGHT_SCHEDULING_CALL;
    case SYS_unlink:
    case SYS_unlinkat:
    case SYS_rename:
    case SYS_renameat:
    case SYS_renameat2:
    case SYS_mkdir:
    case SYS_mkdirat:
    case SYS_rmdir:
    case SYS_link:
    case SYS_linkat:
    case SYS_truncate:
    case SYS_ftruncate:
        return WEIGHT_RENAMING_CALL;
    case SYS_clock_gettime:
    case SYS_gettimeofday:
    case SYS_munmap:
    case SYS_brk:
    case SYS_mmap:
    case SYS_mprotect:
    case SYS_madvise:
    case SYS_rseq:
    case SYS_set_robust_list:
    case SYS_sigaltstack:
    case SYS_rt_sigprocmask:
    case SYS_rt_sigaction:
    case SYS_getpid:
    case SYS_gettid:
    case SYS_getrandom:
    case SYS_prctl:
    case SYS_sched_getaffinity:
    case SYS_clone3:
    case SYS_exit:
        return HS_WEIGHT_LEAST;
    default:
        return WEIGHT_CALL;
    }
}

/* A library's zeroed data has no file, and lies just after the part that has. */
static bool is_in_system_library(uint64_t address) {
    const hs_region *region = hs_space_find(hs_own_space, address);
    if (region && !region->has_backing)
        region = hs_space_find(hs_own_space, region->start - 1);
    if (!region || !region->has_backing || !region->backing.path ||
        region->backing.identity == hs_own_space->program_identity)
        return false;
    return hs_text_after(region->backing.path, "/usr/lib") || hs_text_after(region->backing.path, "/lib");
}

static bool is_generated(uint64_t address) {
    const hs_region *region = hs_space_find(hs_own_space, address);
    return region && !region->has_backing;
}

static bool is_in_shared_mapping(uint64_t address) {
    const hs_region *region = hs_space_find(hs_own_space, address);
    return region && region->shared && (region->prot & PROT_WRITE);
}

uint8_t hs_weight_of_access(const hs_registers *registers, const hs_access *access, uint64_t address) {
    if (registers->fs_base != 0 && address - registers->fs_base < THREAD_BLOCK_BYTES)
        return HS_WEIGHT_LEAST;
    if (is_in_shared_mapping(address))
        return HS_WEIGHT_SHARED_MAPPING;
    if (is_generated(registers->rip))
        return WEIGHT_GENERATED;
    if (!is_in_system_library(registers->rip))
        return WEIGHT_FULL;
    if (is_in_system_library(address))
        return HS_WEIGHT_LEAST;
    return access->atomic ? WEIGHT_FULL : WEIGHT_LIBRARY_ACCESS;
}
