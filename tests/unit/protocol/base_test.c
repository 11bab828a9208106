/* SPDX-License-Identifier: Apache-2.0 */
/* Text cleaning, numbers, the generator and frames. */
#include "tests/unit/unit.h"

#include <limits.h>

#include "protocol/base/containers.h"
#include "protocol/base/frame.h"
#include "protocol/base/hash.h"
#include "protocol/base/json_text.h"
#include "protocol/base/rng.h"
#include "protocol/base/text.h"

static void cleaning_disarms_terminal_codes_and_keeps_words(void **state) {
    const char input[] = "caf\xc3\xa9\x1b[2J\xff\xe2\x80\xae\n\tx";
    HS_AUTO_FREE char *block = hs_text_clean(input, sizeof input - 1, HS_TEXT_BLOCK);
    HS_AUTO_FREE char *line = hs_text_line(input);
    assert_string_equal(block, "caf\xc3\xa9 [2J\xef\xbf\xbd \n\tx");
    assert_string_equal(line, "caf\xc3\xa9 [2J\xef\xbf\xbd   x");
}

static void numbers_are_digits_only(void **state) {
    uint64_t number = 0;
    assert_int_equal(hs_text_to_u64("18446744073709551615", 10, &number), 0);
    assert_true(number == UINT64_MAX);
    assert_int_equal(hs_text_to_u64("18446744073709551616", 10, &number), -ERANGE);
    const char *bad[] = {"", "-1", "+1", " 1", "1 ", "0x1", "1.0"};
    for (size_t i = 0; i < HS_COUNT(bad); i++)
        assert_int_equal(hs_text_to_u64(bad[i], 10, &number), -EINVAL);
}

static void least_and_greatest_evaluate_each_argument_once(void **state) {
    int calls = 0;
    assert_int_equal(HS_MAX(HS_MIN(++calls, 5), 0), 1);
    assert_int_equal(HS_MIN(9, HS_MAX(0, ++calls)), 2);
    assert_int_equal(calls, 2);
}

static void removing_keeps_the_order_and_ignores_a_stranger(void **state) {
    HS_AUTO_ARRAY int *numbers = NULL;
    HS_REMOVE(numbers, 1);
    HS_APPEND(numbers, ((int[]){1, 2, 3}), 3);
    HS_REMOVE(numbers, 4);
    HS_REMOVE(numbers, 1);
    assert_int_equal(arrlenu(numbers), 2);
    assert_memory_equal(numbers, ((int[]){2, 3}), 2 * sizeof(int));
}

static void a_misspelt_json_token_is_placed(void **state) {
    const char text[] = "{\"a\": NaN}";
    HS_AUTO_VALUE json_object *value = NULL;
    hs_error err;
    assert_int_equal(hs_json_parse(text, strlen(text), &value, &err), -EINVAL);
    assert_true(hs_text_ends_with(err.message, "at byte 6"));
}

static void generator_and_digest_match_published_vectors(void **state) {
    hs_rng rng = {0};
    assert_true(hs_rng_next(&rng) == UINT64_C(0xe220a8397b1dcdaf));
    hs_digest digest = hs_digest_bytes("abc", 3);
    assert_string_equal(digest.hex, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

static void a_long_path_does_not_push_the_cause_out_of_a_message(void **state) {
    char path[PATH_MAX] = "/";
    for (char *end = path + 1; end < path + sizeof path - 2;) {
        end = stpcpy(end, "\xc3\xa9");
        hs_error err;
        (void)hs_error_set(&err, -ENOENT, "open %s", path);
        assert_int_equal(hs_error_prefix(&err, "read %s", path), -ENOENT);
        assert_non_null(hs_text_after(err.message, "read /"));
        assert_true(hs_text_ends_with(err.message, ": No such file or directory"));
        assert_true(hs_text_is_utf8(err.message, strlen(err.message)));
    }
}

static json_object *random_value(hs_rng *rng, int depth) {
    uint64_t words[] = {hs_rng_next(rng), hs_rng_next(rng)};
    uint64_t kind = depth == 0 ? 5 : hs_rng_below(rng, depth < 4 ? 6 : 4);
    if (kind == 0)
        return json_object_new_uint64(words[0] >> (words[1] % 64));
    if (kind == 1)
        return json_object_new_int64(-(int64_t)(words[0] >> (1 + words[1] % 63)));
    if (kind == 2)
        return hs_new_bytes(words, words[1] % sizeof words);
    if (kind == 3)
        return NULL;
    json_object *parent = kind == 4 ? hs_new_array() : hs_new_object();
    for (uint64_t i = words[0] % 18; i > 0; i--) {
        char key[] = {(char)('a' + i), '\0'};
        json_object *child = random_value(rng, depth + 1);
        (void)(kind == 4 ? hs_push(parent, child) : hs_set(parent, key, child));
    }
    return parent;
}

static void random_trees_survive_a_frame_and_damage_is_refused_safely(void **state) {
    for (uint64_t seed = 0; seed < 300; seed++) {
        hs_rng rng = {seed};
        hs_error err;
        HS_AUTO_VALUE json_object *sent = random_value(&rng, 0), *received = NULL, *damaged = NULL;
        HS_AUTO_ARRAY uint8_t *bytes = NULL;
        assert_int_equal(hs_frame_encode(sent, &bytes, &err), 0);
        size_t size = arrlenu(bytes);
        assert_int_equal(hs_frame_decode(bytes, size - 1, &received, &err), 0);
        assert_int_equal(hs_frame_decode(bytes, size, &received, &err), size);
        if (!json_object_equal(sent, received))
            fail_msg("seed %d", (int)seed);

        bytes[HS_FRAME_HEADER_BYTES + hs_rng_below(&rng, size - HS_FRAME_HEADER_BYTES)] ^= 0xd5;
        int r = hs_frame_decode(bytes, size, &damaged, &err);
        assert_true(r == (int)size || r == -EBADMSG);
    }
}

static void frames_past_a_limit_are_named(void **state) {
    hs_error err;
    json_object *value = NULL;
    const uint8_t long_frame[] = {0x7f, 0, 0, 0};
    assert_int_equal(hs_frame_decode(long_frame, sizeof long_frame, &value, &err), -EMSGSIZE);

    const uint8_t vast_array[] = {0, 0, 0, 5, 0xdd, 0x05, 0xff, 0xff, 0xff};
    assert_int_equal(hs_frame_decode(vast_array, sizeof vast_array, &value, &err), -EBADMSG);
    assert_non_null(strstr(err.message, "claims more"));

    uint8_t deep[HS_FRAME_HEADER_BYTES + 40] = {0, 0, 0, 40};
    memset(deep + HS_FRAME_HEADER_BYTES, 0x91, 39);
    assert_int_equal(hs_frame_decode(deep, sizeof deep, &value, &err), -EBADMSG);
    assert_non_null(strstr(err.message, "nests"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cleaning_disarms_terminal_codes_and_keeps_words),
        cmocka_unit_test(numbers_are_digits_only),
        cmocka_unit_test(least_and_greatest_evaluate_each_argument_once),
        cmocka_unit_test(removing_keeps_the_order_and_ignores_a_stranger),
        cmocka_unit_test(a_misspelt_json_token_is_placed),
        cmocka_unit_test(generator_and_digest_match_published_vectors),
        cmocka_unit_test(a_long_path_does_not_push_the_cause_out_of_a_message),
        cmocka_unit_test(random_trees_survive_a_frame_and_damage_is_refused_safely),
        cmocka_unit_test(frames_past_a_limit_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
