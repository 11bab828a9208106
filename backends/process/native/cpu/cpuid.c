/* SPDX-License-Identifier: Apache-2.0 */
/* The CPUID profile. Any change here changes what guests run, and so the counting rules. */
#include "backends/process/native/cpu/cpuid.h"

#include <cpuid.h>
#include <immintrin.h>
#include <string.h>
#include <sys/auxv.h>

#include "backends/process/native/kernel/world.h"

#define EXTENDED UINT32_C(0x80000000)

enum {
    HWCAP2_HAS_FSGSBASE = 1 << 1,
    XSAVE_MASK_WITH_AVX512 = 0xe7,
    XSAVE_LEAF = 0xd,
    LINE_BYTES = 64,
    SIGNATURE = 0x000306c3, /* family 6, model 60, stepping 3 */
};

static const uint32_t BASIC_ECX = bit_SSE3 | bit_PCLMUL | bit_SSSE3 | bit_FMA | bit_CMPXCHG16B | bit_SSE4_1 |
                                  bit_SSE4_2 | bit_MOVBE | bit_POPCNT | bit_AES | bit_XSAVE | bit_OSXSAVE |
                                  bit_AVX | bit_F16C;
/* FPU, TSC, CLFLUSH and the multi-core flag have no name in cpuid.h. */
static const uint32_t BASIC_EDX = 1 << 0 | 1 << 4 | 1 << 19 | 1 << 28 | bit_CMPXCHG8B | bit_CMOV | bit_MMX |
                                  bit_FXSAVE | bit_SSE | bit_SSE2;
static const uint32_t STRUCTURED_EBX = bit_BMI | bit_AVX2 | bit_BMI2;
static const uint32_t EXTENDED_ECX = bit_LAHF_LM | bit_LZCNT;
static const uint32_t EXTENDED_EDX = 1 << 11 | 1 << 20 | 1 << 27 | bit_LM; /* SYSCALL, NX, RDTSCP */

/* Asked once: under a hypervisor the instruction takes microseconds. */
static hs_cpuid host_basic, host_structured, host_extended;

static hs_cpuid ask_host(uint32_t leaf, uint32_t subleaf) {
    hs_cpuid answer = {0};
    __get_cpuid_count(leaf, subleaf, &answer.eax, &answer.ebx, &answer.ecx, &answer.edx);
    return answer;
}

int hs_cpuid_init(hs_error *err) {
    host_basic = ask_host(1, 0);
    host_structured = ask_host(7, 0);
    host_extended = ask_host(EXTENDED + 1, 0);
    if (!(getauxval(AT_HWCAP2) & HWCAP2_HAS_FSGSBASE))
        return hs_error_say(err, -EOPNOTSUPP, "the native engine needs FSGSBASE, from Linux 5.9 or later");
    if (!(host_basic.ecx & bit_OSXSAVE) || !(host_basic.ecx & bit_SSE4_2) ||
        !(ask_host(XSAVE_LEAF, 1).eax & bit_XSAVEOPT))
        return hs_error_say(err, -EOPNOTSUPP, "the native engine needs a CPU with XSAVEOPT and SSE4.2");
    return 0;
}

__attribute__((target("xsave"))) uint32_t hs_cpuid_host_xsave_mask(void) {
    return (uint32_t)_xgetbv(0) & XSAVE_MASK_WITH_AVX512;
}

static hs_cpuid cache_parameters(uint32_t index) {
    static const struct {
        uint32_t type, level, ways, kib, sharers;
    } caches[] = {{1, 1, 8, 32, 1}, {2, 1, 8, 32, 1}, {3, 2, 8, 256, 1}, {3, 3, 16, 8192, HS_GUEST_CPUS}};
    if (index >= HS_COUNT(caches))
        return (hs_cpuid){0};
    return (hs_cpuid){
        .eax = caches[index].type | caches[index].level << 5 | 1 << 8 | (caches[index].sharers - 1) << 14 |
               (HS_GUEST_CPUS - 1) << 26,
        .ebx = (LINE_BYTES - 1) | (caches[index].ways - 1) << 22,
        .ecx = caches[index].kib * 1024 / LINE_BYTES / caches[index].ways - 1,
    };
}

static hs_cpuid topology(uint32_t level) {
    if (level == 0)
        return (hs_cpuid){.ebx = 1, .ecx = 1 << 8};
    if (level == 1)
        return (hs_cpuid){.eax = __builtin_ctz(HS_GUEST_CPUS), .ebx = HS_GUEST_CPUS, .ecx = 2 << 8 | 1};
    return (hs_cpuid){.ecx = level & 0xff};
}

static hs_cpuid xsave_layout(uint32_t component) {
    enum {
        AVX_COMPONENT = 2,
        AVX_BYTES = 256
    };
    if (component == 0)
        return (hs_cpuid){.eax = hs_cpuid_host_xsave_mask() & HS_PROFILE_XSAVE_MASK,
                          .ebx = HS_PROFILE_XSAVE_BYTES,
                          .ecx = HS_PROFILE_XSAVE_BYTES};
    if (component == AVX_COMPONENT)
        return (hs_cpuid){.eax = AVX_BYTES, .ebx = HS_PROFILE_XSAVE_BYTES - AVX_BYTES};
    return (hs_cpuid){0};
}

static hs_cpuid brand(uint32_t part) {
    static const char name[3 * sizeof(hs_cpuid)] = "Hairspring virtual CPU @ 1.00GHz";
    hs_cpuid answer;
    memcpy(&answer, name + part * sizeof answer, sizeof answer);
    return answer;
}

hs_cpuid hs_cpuid_answer(uint32_t leaf, uint32_t subleaf) {
    switch (leaf) {
    case 0:
        return (hs_cpuid){XSAVE_LEAF, signature_INTEL_ebx, signature_INTEL_ecx, signature_INTEL_edx};
    case 1:
        return (hs_cpuid){SIGNATURE, HS_GUEST_CPUS << 16 | LINE_BYTES / 8 << 8,
                          (host_basic.ecx & BASIC_ECX) | bit_RDRND, BASIC_EDX};
    case 2: /* one round, whose one descriptor says to ask leaf 4 */
        return (hs_cpuid){.eax = 0xff01};
    case 4:
        return cache_parameters(subleaf);
    case 7:
        return (hs_cpuid){.ebx = subleaf == 0 ? host_structured.ebx & STRUCTURED_EBX : 0};
    case 0xb:
        return topology(subleaf);
    case XSAVE_LEAF:
        return xsave_layout(subleaf);
    case EXTENDED:
        return (hs_cpuid){.eax = EXTENDED + 8};
    case EXTENDED + 1:
        return (hs_cpuid){.ecx = host_extended.ecx & EXTENDED_ECX, .edx = EXTENDED_EDX};
    case EXTENDED + 2 ... EXTENDED + 4:
        return brand(leaf - EXTENDED - 2);
    case EXTENDED + 8: /* physical and virtual address bits */
        return (hs_cpuid){.eax = 39 | 48 << 8};
    default:
        return (hs_cpuid){0};
    }
}
