/* SPDX-License-Identifier: Apache-2.0 */
/* Guest events: the test vectors, the rules of version 1, and seeded checks of the parser and the ledger. */
#include "tests/unit/unit.h"

#include "protocol/base/containers.h"
#include "protocol/base/rng.h"
#include "protocol/base/text.h"
#include "protocol/events/digest.h"

#define V1(fields) HS_EVENT_PREFIX " {\"v\":1,\"proc\":\"p1\"," fields "}"
#define V2(fields) HS_EVENT_PREFIX " {\"v\":2," fields "}"
#define HELLO                                                                                                \
    V1("\"kind\":\"hello\",\"sdk\":\"c\",\"sdk_version\":\"1\",\"catalog_hash\":\"0\",\"signal_handlers\":false")
#define CATALOG V1("\"kind\":\"catalog\",\"id\":\"a\",\"type\":\"always\",\"must_hit\":true")
#define REPORT                                                                                               \
    V1("\"kind\":\"assert\",\"id\":\"a\",\"hits\":3    ,\"trues\":3,\"falses\":0,\"first_false\":null")
#define THREAD V1("\"kind\":\"thread\",\"thread\":\"t#0\",\"evals\":3,\"tape_consumed\":0")
#define END                                                                                                  \
    V1("\"kind\":\"end\",\"reason\":\"exit\",\"status\":0,\"sites\":1,\"evals\":3,\"dropped\":0,\"threads\":1")
#define WORK(ops) V1("\"kind\":\"work\",\"ops\":" ops)

#define AUTO_LEDGER(name) HS_CLEANUP(hs_ledger_done) hs_ledger name = {.resize = hs_ledger_heap}

enum {
    SEED = 20260101
};

static json_object *vectors;

static void take(hs_ledger *ledger, hs_event_source source, const char *line) {
    HS_AUTO_EVENT hs_event event;
    hs_ledger_take(ledger, source, line, strlen(line), &event);
}

static void take_all(hs_ledger *ledger, const char *const *lines) {
    for (; *lines; lines++)
        take(ledger, HS_SOURCE_STDERR, *lines);
    hs_ledger_close(ledger);
}

static int parse(const char *line, hs_event *ret) {
    hs_error err;
    return hs_event_parse(line, strlen(line), ret, &err);
}

static void assert_is_cut_from(const char *read, const char *given, size_t most) {
    HS_AUTO_FREE char *cut = hs_alloc(most + 1, 1);
    hs_text_copy(cut, most + 1, given);
    HS_AUTO_FREE char *clean = hs_text_line(cut);
    assert_string_equal(read, clean);
}

static void each_vector_reads_as_its_event(void **state) {
    assert_true(hs_value_length(hs_get(vectors, "lines")) > 0);
    HS_VALUE_FOREACH(vector, hs_get(vectors, "lines")) {
        json_object *given = hs_get(vector, "event");
        HS_AUTO_EVENT hs_event event;
        assert_int_equal(parse(hs_get_text(vector, "line", ""), &event), 0);
        assert_int_not_equal(event.kind, HS_EVENT_SKIPPED);
        const char *id = hs_get_text(given, "id", hs_get_text(given, "name", hs_get_text(given, "f", "")));
        assert_is_cut_from(event.id, id, HS_EVENT_ID_BYTES_MAX);
        assert_is_cut_from(event.message, hs_get_text(given, "msg", ""), HS_EVENT_MESSAGE_BYTES_MAX);
        assert_int_equal(event.line, hs_get_u64(hs_get(given, "loc"), "line", 0));
        assert_int_equal(hs_value_length(event.values), hs_value_length(hs_get(given, "vals")));
        if (hs_get(given, "ok")) {
            assert_string_equal(hs_property_type_name(event.type), hs_get_text(given, "type", ""));
            assert_int_equal(hs_get_bool(given, "ok") ? event.trues : event.falses,
                             hs_get_u64(given, "count", 1));
        }
        assert_int_equal(
            event.number,
            hs_get_u64(given, "n",
                       hs_get_u64(given, "ops",
                                  hs_get_u64(given, "process", event.kind == HS_EVENT_BUGGIFY ? 2 : 0))));
    }
}

static void each_rejected_vector_degrades(void **state) {
    assert_true(hs_value_length(hs_get(vectors, "rejected")) > 0);
    HS_VALUE_FOREACH(vector, hs_get(vectors, "rejected")) {
        const char *line = hs_get_text(vector, "line", "");
        assert_true(hs_event_is_line(line, strlen(line)));
        AUTO_LEDGER(ledger);
        take(&ledger, HS_SOURCE_CHOICES, line);
        if (!*ledger.degraded)
            fail_msg("accepted despite: %s", hs_get_text(vector, "why", ""));
    }
}

static void spellings_are_accepted_or_refused_as_documented(void **state) {
    const char *accepted[] = {
        WORK("18446744073709551615") "  \r",
        "\xef\xbb\xbf" WORK("1"),
        V1("\"kind\":\"novel\""),
        V2("\"kind\":\"ready\",\"novel\":[1.5e3,\"a:b\"]"),
        HS_EVENT_PREFIX " {\"v\":3}",
    };
    const char *refused[] = {
        WORK("-0"),
        WORK("1e2"),
        WORK("1.0"),
        WORK("01"),
        WORK("+1"),
        WORK("18446744073709551616"),
        WORK("NaN"),
        WORK("1,\"x\":[[[[1]]]]"),
        WORK("1,\"x\":\"\xff\""),
        WORK("1,\"x\":{\"a\":1,\"a\":1}"),
        WORK("1,'x':1"),
        V1("\"kind\":\"catalog\",\"id\":\"a\",\"type\":\"always\",\"must_hit\":false"),
        V1("\"kind\":\"catalog\",\"id\":\"a b\",\"type\":\"always\",\"must_hit\":true"),
        V1("\"kind\":\"catalog\",\"id\":\"a\",\"type\":\"always\",\"must_hit\":true,\"msg\":\"\\u202e\""),
        V1("\"kind\":\"assert\",\"id\":\"a\",\"hits\":1,\"trues\":1,\"falses\":1"),
        HS_EVENT_PREFIX,
        HS_EVENT_PREFIX "\t{\"v\":2,\"kind\":\"ready\"}",
    };
    for (size_t i = 0; i < HS_COUNT(accepted) + HS_COUNT(refused); i++) {
        const char *line = i < HS_COUNT(accepted) ? accepted[i] : refused[i - HS_COUNT(accepted)];
        HS_AUTO_EVENT hs_event event;
        assert_true(hs_event_is_line(line, strlen(line)));
        if ((parse(line, &event) == 0) != (i < HS_COUNT(accepted)))
            fail_msg("misjudged: %s", line);
    }
    assert_false(hs_event_is_line("HAIRSPRING_EVENTS=off", strlen("HAIRSPRING_EVENTS=off")));
}

static void a_line_may_be_as_long_as_its_limit_and_no_longer(void **state) {
    const struct {
        const char *line;
        int most;
    } cases[] = {{WORK("1"), HS_EVENT_V1_LINE_BYTES_MAX},
                 {V2("\"kind\":\"ready\""), HS_EVENT_V2_LINE_BYTES_MAX}};
    for (size_t i = 0; i < 2 * HS_COUNT(cases); i++) {
        HS_AUTO_FREE char *line = hs_format("%-*s", cases[i / 2].most + (int)(i % 2), cases[i / 2].line);
        HS_AUTO_EVENT hs_event event;
        assert_int_equal(parse(line, &event), i % 2 ? -EMSGSIZE : 0);
    }
}

static void reports_of_version_1_must_add_up(void **state) {
    const struct {
        const char *lines[8];
        const char *complaint;
    } cases[] = {
        {{HELLO, CATALOG, REPORT, THREAD, END}, ""},
        {{HELLO, CATALOG, REPORT, THREAD}, "no end line"},
        {{HELLO, HELLO, CATALOG, REPORT, THREAD, END}, "hello line twice"},
        {{HELLO, CATALOG, REPORT, REPORT, THREAD, END}, "reported a twice"},
        {{HELLO, CATALOG, REPORT, THREAD, THREAD, END}, "thread t#0 twice"},
        {{HELLO, REPORT, THREAD, END}, "not in its catalog"},
        {{HELLO, CATALOG, THREAD, END}, "without reporting a"},
        {{HELLO, CATALOG, REPORT, END}, "but 1 and 0 arrived"},
    };
    for (size_t i = 0; i < HS_COUNT(cases); i++) {
        AUTO_LEDGER(ledger);
        take_all(&ledger, cases[i].lines);
        assert_int_equal(!*ledger.degraded, !*cases[i].complaint);
        assert_non_null(strstr(ledger.degraded, cases[i].complaint));
        assert_int_equal(ledger.lacks_report, i == 1);
    }
}

static void the_order_of_lines_does_not_matter(void **state) {
    const char *lines[] = {
        HELLO,
        CATALOG,
        REPORT,
        THREAD,
        END,
        WORK("5"),
        V2("\"kind\":\"work\",\"ops\":2"),
        V2("\"kind\":\"assert\",\"id\":\"a\",\"type\":\"always\",\"ok\":false,\"count\":4"),
        V2("\"kind\":\"declare\",\"id\":\"b\",\"type\":\"sometimes\""),
        NULL,
    };
    hs_rng rng = {SEED};
    for (int round = 0; round < 200; round++) {
        size_t a = hs_rng_below(&rng, HS_COUNT(lines) - 1), b = hs_rng_below(&rng, HS_COUNT(lines) - 1);
        const char *moved = lines[a];
        lines[a] = lines[b];
        lines[b] = moved;
        AUTO_LEDGER(ledger);
        take_all(&ledger, lines);
        const hs_ledger_entry *failed = hs_ledger_failure(&ledger);
        assert_string_equal(ledger.degraded, "");
        assert_true(ledger.work == 7 && ledger.entry_count == 2 && failed->trues == 3 && failed->falses == 4);
    }
}

static void damage(char **bytes, hs_rng *rng) {
    static const char likely[] = "{}[]\":,\\-0e. \x1b\xc3";
    if (arrlenu(*bytes) == 0)
        return;
    size_t at = hs_rng_below(rng, arrlenu(*bytes));
    char byte = likely[hs_rng_below(rng, sizeof likely)];
    if (hs_rng_below(rng, 2) == 0)
        byte = (char)hs_rng_next(rng);
    if (hs_rng_below(rng, 3) == 0)
        (*bytes)[at] = byte;
    else if (hs_rng_below(rng, 2) == 0)
        arrins(*bytes, at, byte);
    else
        arrdel(*bytes, at);
}

static size_t count_rows(const char *bytes, size_t size) {
    hs_bytes rest = {bytes, size};
    hs_events_head head;
    size_t count = 0;
    if (hs_events_decode_head(&rest, &head))
        for (hs_events_row row; hs_events_decode_row(&rest, &row); count++)
            assert_true(row.function.start + row.function.size <= bytes + size);
    return count;
}

static void assert_is_clean(const char *text) {
    HS_AUTO_FREE char *clean = hs_text_line(text);
    assert_string_equal(text, clean);
}

/* Damage may make another event, but it cannot make a line vanish unless that is now of an unknown kind. */
static void damaged_lines_are_read_or_degrade(void **state) {
    json_object *lines = hs_get(vectors, "lines");
    hs_rng rng = {SEED};
    for (int round = 0; round < 20000; round++) {
        const char *line = hs_get_text(
            json_object_array_get_idx(lines, hs_rng_below(&rng, hs_value_length(lines))), "line", "");
        HS_AUTO_ARRAY char *bytes = NULL;
        HS_APPEND(bytes, line, strlen(line));
        do
            damage(&bytes, &rng);
        while (hs_rng_below(&rng, 3) == 0);

        AUTO_LEDGER(ledger);
        HS_AUTO_EVENT hs_event event = {0};
        hs_ledger_take(&ledger, HS_SOURCE_CHOICES, bytes, arrlenu(bytes), &event);
        if (event.kind == HS_EVENT_SKIPPED && !*ledger.degraded)
            assert_true(hs_get_u64(event.tree, "v", 0) != 2 ||
                        !strstr(line, json_object_to_json_string(hs_get(event.tree, "kind"))));
        assert_is_clean(ledger.degraded);
        assert_is_clean(event.id);
        assert_is_clean(event.message);

        HS_AUTO_ARRAY char *encoded = NULL;
        hs_events_encode(&ledger, (uint8_t **)&encoded);
        assert_int_equal(count_rows(encoded, arrlenu(encoded)), ledger.entry_count);
        damage(&encoded, &rng);
        assert_true(count_rows(encoded, arrlenu(encoded)) <= 1);
    }
}

static void counts_stop_at_the_top(void **state) {
    AUTO_LEDGER(ledger);
    const char *many =
        V2("\"kind\":\"assert\",\"id\":\"a\",\"type\":\"always\",\"ok\":false,\"count\":4611686018427387904");
    take_all(&ledger, (const char *[]){many, many, many, many, NULL});
    assert_true(hs_ledger_failure(&ledger)->falses == UINT64_MAX);
}

static void long_antithesis_ids_stay_apart(void **state) {
    AUTO_LEDGER(ledger);
    for (int i = 0; i < 2; i++) {
        HS_AUTO_FREE char *line =
            hs_format("{\"antithesis_assert\":{\"id\":\"%0900d\",\"assert_type\":\"always\","
                      "\"must_hit\":true,\"hit\":false,\"condition\":false,\"details\":NaN}}",
                      i);
        take(&ledger, HS_SOURCE_ANTITHESIS, line);
    }
    assert_string_equal(ledger.degraded, "");
    assert_int_equal(ledger.entry_count, 2);
    assert_null(hs_ledger_failure(&ledger));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_vector_reads_as_its_event),
        cmocka_unit_test(each_rejected_vector_degrades),
        cmocka_unit_test(spellings_are_accepted_or_refused_as_documented),
        cmocka_unit_test(a_line_may_be_as_long_as_its_limit_and_no_longer),
        cmocka_unit_test(reports_of_version_1_must_add_up),
        cmocka_unit_test(the_order_of_lines_does_not_matter),
        cmocka_unit_test(damaged_lines_are_read_or_degrade),
        cmocka_unit_test(counts_stop_at_the_top),
        cmocka_unit_test(long_antithesis_ids_stay_apart),
    };
    print_message("seed %d\n", SEED);
    vectors = json_object_from_file(VECTORS_PATH);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    json_object_put(vectors);
    return failures;
}
