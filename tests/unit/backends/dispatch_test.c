/* SPDX-License-Identifier: Apache-2.0 */
/* The coordinator's end of a board, against an executor that writes whatever it likes. */
#include "backends/search/dispatch.h"

#include <unistd.h>

#include "protocol/base/containers.h"
#include "protocol/base/rng.h"
#include "protocol/base/text.h"
#include "tests/unit/unit.h"

static hs_dispatch dispatch;

static int open_board(void **state) {
    hs_error err;
    return hs_dispatch_init(&dispatch, NULL, &err);
}

static int close_board(void **state) {
    hs_dispatch_done(&dispatch);
    return 0;
}

static void post(size_t count) {
    static const hs_trial_request requests[8];
    hs_dispatch_post(&dispatch, requests, count);
}

static hs_take take_forged(hs_record record, const void *rest, size_t size, hs_trial_result *ret) {
    post(1);
    memcpy(mempcpy(dispatch.board->records, &record, sizeof record), rest, size);
    dispatch.board->cursor = (hs_cursor){.posted = 1, .finished = 1};
    return hs_dispatch_take(&dispatch, ret);
}

static void assert_clean(const char *text) {
    HS_AUTO_FREE char *clean = hs_text_line(text);
    assert_string_equal(text, clean);
}

static void the_file_cannot_be_resized(void **state) {
    assert_int_equal(ftruncate(dispatch.fd, 0), -1);
    assert_int_equal(ftruncate(dispatch.fd, 2 * sizeof(hs_board)), -1);
}

static void a_cursor_that_is_impossible_is_garbage(void **state) {
    static const hs_cursor cursors[] = {{0, 0}, {5, 0}, {4, 5}, {UINT16_MAX, UINT16_MAX}};
    HS_AUTO_RESULT hs_trial_result result = {0};
    for (size_t i = 0; i < HS_COUNT(cursors); i++) {
        post(4);
        assert_int_equal(hs_dispatch_take(&dispatch, &result), HS_TAKE_PENDING);
        dispatch.board->cursor = cursors[i];
        assert_int_equal(hs_dispatch_take(&dispatch, &result), HS_TAKE_GARBAGE);
    }
}

static void a_record_out_of_bounds_is_garbage(void **state) {
    static const hs_record records[] = {
        {.verdict = 3},
        {.verdict = HS_VERDICT_UNRATED},
        {.verdict = HS_VERDICT_UNRATED, .unrated = HS_UNRATED_COUNT},
        {.verdict = HS_VERDICT_VIOLATION},
        {.unrated = HS_UNRATED_TIMEOUT},
        {.identity_size = HS_IDENTITY_BYTES_MAX},
        {.message_size = HS_MESSAGE_BYTES_MAX},
        {.choice_count = HS_CHOICES_MAX + 1},
        {.coverage_size = UINT32_MAX},
        {.detail_size = UINT32_MAX},
    };
    HS_AUTO_RESULT hs_trial_result result = {0};
    assert_int_equal(take_forged((hs_record){0}, "", 0, &result), HS_TAKE_RESULT);
    for (size_t i = 0; i < HS_COUNT(records); i++)
        assert_int_equal(take_forged(records[i], "", 0, &result), HS_TAKE_GARBAGE);
    hs_choice classless = {.class = HS_CHOICE_SCHEDULE + 1};
    assert_int_equal(take_forged((hs_record){.choice_count = 1}, &classless, sizeof classless, &result),
                     HS_TAKE_GARBAGE);
}

static void records_cannot_lead_past_the_end_of_the_board(void **state) {
    HS_AUTO_RESULT hs_trial_result result = {0};
    post(8);
    hs_record large = {.coverage_size = HS_COVERAGE_BYTES_MAX};
    memcpy(dispatch.board->records, &large, sizeof large);
    dispatch.board->cursor = (hs_cursor){.posted = 8, .finished = 8};
    assert_int_equal(hs_dispatch_take(&dispatch, &result), HS_TAKE_RESULT);
    assert_int_equal(hs_dispatch_take(&dispatch, &result), HS_TAKE_GARBAGE);
}

static void every_string_of_the_detail_is_cleaned(void **state) {
    HS_AUTO_VALUE json_object *detail = json_tokener_parse(
        "{\"stdout\": \"a\\n\\u001b[2J\", \"steps\": [{\"label\": \"b\\nc\", \"\\u0007\": 1}]}");
    HS_AUTO_ARRAY uint8_t *frame = NULL;
    hs_error err;
    assert_int_equal(hs_frame_encode(detail, &frame, &err), 0);
    HS_AUTO_RESULT hs_trial_result result = {0};
    assert_int_equal(take_forged((hs_record){.detail_size = arrlenu(frame)}, frame, arrlenu(frame), &result),
                     HS_TAKE_RESULT);
    assert_string_equal(json_object_to_json_string_ext(result.detail, JSON_C_TO_STRING_PLAIN),
                        "{\"stdout\":\"a\\n [2J\",\"steps\":[{\"label\":\"b c\",\" \":1}]}");
}

static void random_bytes_give_clean_texts(void **state) {
    HS_AUTO_RESULT hs_trial_result result = {0};
    for (uint64_t seed = 0; seed < 3000; seed++) {
        hs_rng rng = {seed};
        uint64_t noise[256];
        for (size_t i = 0; i < HS_COUNT(noise); i++)
            noise[i] = hs_rng_next(&rng);
        hs_record record = {
            .verdict = HS_VERDICT_VIOLATION,
            .identity_size = 1 + hs_rng_below(&rng, HS_IDENTITY_BYTES_MAX - 1),
            .message_size = hs_rng_below(&rng, HS_MESSAGE_BYTES_MAX),
            .detail_size = hs_rng_below(&rng, 512),
        };
        assert_int_equal(take_forged(record, noise, sizeof noise, &result), HS_TAKE_RESULT);
        assert_clean(result.identity);
        assert_clean(result.message);

        hs_error err;
        memcpy(&dispatch.board->error, noise, sizeof err);
        assert_int_equal(hs_dispatch_error(&dispatch, &err), -EINVAL);
        assert_clean(err.message);
    }
}

static void a_trail_is_no_longer_than_its_room(void **state) {
    dispatch.board->trail.length = UINT64_MAX;
    HS_AUTO_ARRAY uint64_t *ids = hs_dispatch_trail_ids(&dispatch);
    assert_int_equal(arrlenu(ids), HS_CHOICES_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_file_cannot_be_resized),
        cmocka_unit_test(a_cursor_that_is_impossible_is_garbage),
        cmocka_unit_test(a_record_out_of_bounds_is_garbage),
        cmocka_unit_test(records_cannot_lead_past_the_end_of_the_board),
        cmocka_unit_test(every_string_of_the_detail_is_cleaned),
        cmocka_unit_test(random_bytes_give_clean_texts),
        cmocka_unit_test(a_trail_is_no_longer_than_its_room),
    };
    return cmocka_run_group_tests(tests, open_board, close_board);
}
