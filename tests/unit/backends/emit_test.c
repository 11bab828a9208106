/* SPDX-License-Identifier: Apache-2.0 */
/* What the emitter writes, read back by the decoder, which is Zydis. */
#include "tests/unit/unit.h"

#include "backends/process/native/cpu/decode.h"
#include "protocol/base/rng.h"

static uint8_t code[64];

static hs_instruction decode_all(const uint8_t *end) {
    hs_instruction instruction;
    assert_int_equal(hs_decode((uint64_t)code, sizeof code, &instruction), 0);
    assert_int_equal(instruction.length, end - code);
    return instruction;
}

static hs_address random_address(hs_rng *rng) {
    int8_t index = (int8_t)((int)hs_rng_below(rng, HS_REGISTER_COUNT + 1) - 1);
    hs_address address = {
        .base = (int8_t)((int)hs_rng_below(rng, HS_REGISTER_COUNT + 1) - 1),
        .index = (int8_t)(index == HS_RSP ? HS_NO_REGISTER : index),
        .thread_local = hs_rng_below(rng, 8) == 0,
    };
    address.displacement = (int32_t)hs_rng_next(rng) >> (1 + hs_rng_below(rng, 31));
    address.scale = address.index == HS_NO_REGISTER ? 0 : (uint8_t)(1 << hs_rng_below(rng, 4));
    if (address.base == HS_NO_REGISTER && address.index == HS_NO_REGISTER && !address.thread_local)
        address.displacement += (int64_t)code;
    return address;
}

static void every_address_form_reads_back(void **state) {
    for (uint64_t seed = 0; seed < 20000; seed++) {
        hs_rng rng = {seed};
        hs_address address = random_address(&rng);
        hs_register to = (hs_register)hs_rng_below(&rng, HS_REGISTER_COUNT);
        uint8_t *at = code;
        if (seed % 2)
            hs_emit_load(&at, to, address);
        else
            hs_emit_store_constant32(&at, address, (uint32_t)seed);

        hs_instruction read = decode_all(at);
        assert_int_equal(read.operand_register, seed % 2 ? (int)to : HS_NO_REGISTER);
        assert_int_equal(read.memory.base, address.base);
        assert_int_equal(read.memory.index, address.index);
        assert_int_equal(read.memory.scale, address.scale);
        assert_int_equal(read.memory.displacement, address.displacement);
        assert_int_equal(read.memory.thread_local, address.thread_local);
    }
}

static void a_jump_fits_exactly_over_its_room(void **state) {
    uint8_t *at = code;
    hs_emit_jump_room(&at);
    assert_string_equal(decode_all(code + HS_JUMP_BYTES).mnemonic, "nop");
    at = code;
    hs_emit_jump(&at, code + 40);
    assert_int_equal(decode_all(code + HS_JUMP_BYTES).target, (uint64_t)code + 40);
}

/* Each has a RIP-relative operand, and a length before it. */
__asm__(".pushsection .rodata\n"
        ".macro sample instruction:vararg\n .byte 2f - 1f\n 1: \\instruction\n 2:\n .endm\n"
        "samples:\n"
        "sample lock cmpxchg16b 64(%rip)\n"
        "sample imul $1000, 64(%rip), %rax\n"
        "sample rex.B mov 64(%rip), %r8d\n"
        "sample mulx 64(%rip), %rax, %rcx\n"
        "sample vaddps 64(%rip), %ymm9, %ymm1\n"
        "sample vaddps 64(%rip), %zmm9, %zmm1\n"
        ".byte 0\n .popsection");
extern const uint8_t samples[] __attribute__((visibility("hidden")));

static void a_far_operand_goes_through_a_register_that_is_free(void **state) {
    static const hs_register expected[] = {HS_RBP, HS_RCX, HS_R9, HS_RBX, HS_RAX, HS_RAX};
    const uint8_t *sample = samples;
    for (size_t i = 0; i < HS_COUNT(expected); i++, sample += 1 + *sample) {
        hs_instruction original;
        assert_int_equal(hs_decode((uint64_t)sample + 1, *sample, &original), 0);
        assert_int_equal(original.spare, expected[i]);

        uint8_t *at = code;
        hs_emit_through(&at, sample + 1, original.length, original.modrm_offset, original.spare);
        hs_instruction moved = decode_all(at);
        assert_string_equal(moved.mnemonic, original.mnemonic);
        assert_int_equal(moved.memory.base, original.spare);
        assert_int_equal(moved.memory.displacement, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_address_form_reads_back),
        cmocka_unit_test(a_jump_fits_exactly_over_its_room),
        cmocka_unit_test(a_far_operand_goes_through_a_register_that_is_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
