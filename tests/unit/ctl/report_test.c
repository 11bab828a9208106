/* SPDX-License-Identifier: Apache-2.0 */
/* Reports, printed from outcome objects. */
#include "tests/unit/unit.h"

#include "ctl/report/failure.h"
#include "ctl/report/json.h"
#include "ctl/report/outcome.h"
#include "ctl/report/progress.h"
#include "ctl/report/words.h"
#include "protocol/base/alloc.h"
#include "protocol/base/rng.h"
#include "protocol/base/text.h"

typedef struct capture {
    hs_printer out;
    char *text;
    size_t size;
} capture;

static hs_printer *begin(capture *c) {
    *c = (capture){0};
    c->out.file = open_memstream(&c->text, &c->size);
    return &c->out;
}

/* The caller frees the text. */
static char *end(capture *c) {
    assert_int_equal(fclose(c->out.file), 0);
    return c->text;
}

/* json-c takes single quotes, which keeps these readable. */
static json_object *parse(const char *text) {
    json_object *value = json_tokener_parse(text);
    assert_non_null(value);
    return value;
}

static void assert_search_report(const char *json, const char *expected) {
    HS_AUTO_VALUE json_object *outcome = parse(json);
    capture c;
    hs_report_search(begin(&c), "bank", outcome, true);
    HS_AUTO_FREE char *text = end(&c);
    assert_string_equal(text, expected);
}

#define LOCK "{'function': 'pthread_mutex_lock', 'module': '/lib/libc.so.6', 'offset': 16}"
#define START "{'function': 'start_thread', 'module': '/lib/libc.so.6', 'offset': 32}"
#define DEPOSIT "{'function': 'deposit', 'file': 'bank.c', 'line': 12}"
#define WORKER "{'function': 'worker', 'file': 'bank.c', 'line': 30}"
#define FAILED "'status': 'failed', 'trials': 3, 'steps_executed': 40, 'elapsed_ms': 7"
#define FOUND "  found after 3 trials and 40 steps, in 7 ms\n"

static void a_race_names_each_preemption_in_the_users_code(void **state) {
    assert_search_report("{" FAILED ", 'failure': {'backend': 'native', 'kind': 'exit', 'message': 'exit 1',"
                         " 'steps': [{'label': 'thread 2 is stopped, and thread 3 runs', 'state': '',"
                         "  'location': " DEPOSIT ", 'frames': [" LOCK "," DEPOSIT "," WORKER "," START "]}],"
                         " 'stdout': 'balance 1\\n', 'stderr': '', 'bundle': 'one\\ntwo\\n'}}",
                         "FAILED  bank (native)\n"
                         "  exit 1\n"
                         "  steps (1):\n"
                         "    1. thread 2 is stopped, and thread 3 runs\n"
                         "       at deposit (bank.c:12)\n"
                         "       called from worker (bank.c:30)\n"
                         "  stdout:\n"
                         "    | balance 1\n" FOUND "  bundle:\n"
                         "    one\n"
                         "    two\n");
}

static void a_thread_keeps_its_colour_throughout(void **state) {
    HS_AUTO_VALUE json_object *failure =
        parse("{'steps': [{'thread': 'a', 'label': 'a stops'}, {'thread': 'b', 'label': 'b stops'}],"
              " 'stack': {'name': 'b', 'state': 'dies', 'location': " DEPOSIT "}}");
    capture c;
    begin(&c)->colour = true;
    hs_report_story(&c.out, failure);
    HS_AUTO_FREE char *text = end(&c);
    assert_non_null(strstr(text, "1. \033[36ma stops"));
    assert_non_null(strstr(text, "2.     \033[35mb stops"));
    assert_non_null(strstr(text, "\033[35m    b\033[0m: dies"));
}

static void a_place_that_the_label_gives_is_not_repeated(void **state) {
    assert_search_report("{" FAILED ", 'failure': {'backend': 'native', 'message': 'exit 1', 'steps': ["
                         " {'label': 'stopped at bank.c:12', 'location': " DEPOSIT ", 'frames': [" DEPOSIT
                         "," WORKER "]}]}}",
                         "FAILED  bank (native)\n"
                         "  exit 1\n"
                         "  steps (1):\n"
                         "    1. stopped at bank.c:12\n"
                         "       called from worker (bank.c:30)\n" FOUND);
}

static void a_deadlock_shows_every_thread_even_without_debug_information(void **state) {
    assert_search_report("{" FAILED ", 'failure': {'backend': 'native', 'kind': 'deadlock', 'baseline': true,"
                         " 'message': 'deadlock', 'steps': [], 'notes': ['build with -g'], 'threads': ["
                         "  {'name': 'main', 'state': 'waits for a lock', 'location': " DEPOSIT "},"
                         "  {'name': 'thread 2', 'state': 'waits for a lock',"
                         "   'frames': [{'module': '/home/me/bank', 'offset': 4660}, " START "]}]}}",
                         "FAILED  bank (native)\n"
                         "  deadlock\n"
                         "  where every thread waits:\n"
                         "    main: waits for a lock\n"
                         "       at deposit (bank.c:12)\n"
                         "    thread 2: waits for a lock\n"
                         "       at bank+0x1234\n"
                         "       called from start_thread (libc.so.6+0x20)\n"
                         "  note: build with -g\n" FOUND);
}

static void a_pass_leads_with_warnings_and_counts_what_it_saw(void **state) {
    assert_search_report(
        "{'status': 'passed', 'backend': 'native', 'warnings': ['only one schedule'],"
        " 'trials': 12, 'rated': 10, 'steps_executed': 99, 'elapsed_ms': 5, 'ended_by': 'time',"
        " 'distinct_schedules': 1, 'unrated': [{'reason': 'timeout', 'count': 2, 'example': 'slow'}],"
        " 'sandbox': {'missing': [{'layer': 'cgroup'}, {'layer': 'landlock'}]}}",
        "warning: only one schedule\n"
        "PASSED  bank  (99 steps, 12 trials, 5 ms)\n"
        "  no failure in 10 rated trials, which saw 1 distinct schedule; --budget-secs allows more\n"
        "  unrated: 2 trials, timeout: slow\n"
        "  sandbox without cgroup, landlock; `hairspringctl doctor` says why\n");
}

static void no_text_can_forge_a_line_or_steer_the_terminal(void **state) {
    assert_search_report(
        "{'status': 'inconclusive', 'error': 'hid a\\u001b[2J\\nPASSED',"
        " 'failure': {'message': 'a\\nPASSED', 'baseline': true, 'stderr': 'x\\u0000\\r\\nPASSED'}}",
        "INCONCLUSIVE bank: hid a [2J\n"
        "    | PASSED\n"
        "  a PASSED\n"
        "  stderr:\n"
        "    | x  \n"
        "    | PASSED\n");
}

static void only_the_end_of_long_output_is_shown(void **state) {
    char lines[1000] = "";
    for (int i = 1; i <= 100; i++)
        (void)snprintf(lines + strlen(lines), 8, "%d\n", i);
    HS_AUTO_VALUE json_object *failure = hs_new_object();
    hs_set_text(failure, "stdout", lines);
    capture c;
    hs_report_failed(begin(&c), "bank", failure);
    HS_AUTO_FREE char *text = end(&c);
    assert_non_null(strstr(text, "  end of stdout:\n    | 81\n"));
    assert_true(hs_text_ends_with(text, "    | 100\n"));
}

static void a_replay_that_missed_says_what_changed_and_ends_with_its_verdict(void **state) {
    HS_AUTO_VALUE json_object *outcome = parse(
        "{'status': 'inconclusive', 'changes': ['a new kernel'], 'summary': 'NOT reproduced: it passed'}");
    capture c;
    hs_printer *out = begin(&c);
    hs_report_changes(out, outcome);
    hs_report_replay(out, outcome);
    HS_AUTO_FREE char *text = end(&c);
    assert_string_equal(text, "warning: a new kernel\nNOT reproduced: it passed\n");
}

static void an_error_or_a_failure_outranks_an_inconclusive_run(void **state) {
    const char *mildest_first[] = {
        "{'status': 'passed'}", "{'status': 'inconclusive'}",
        "{'status': 'failed'}", "{'status': 'error', 'error_code': 'host_unsuitable'}",
        "{'status': 'error'}",  "{'status': 'cancelled'}",
    };
    const hs_exit codes[] = {0, 3, 1, 4, 2, 130};
    for (size_t i = 0; i < HS_COUNT(codes); i++) {
        HS_AUTO_VALUE json_object *outcome = parse(mildest_first[i]);
        assert_int_equal(hs_outcome_exit(outcome), codes[i]);
        for (size_t j = 0; j < HS_COUNT(codes); j++)
            assert_int_equal(hs_exit_worse(codes[i], codes[j]), codes[HS_MAX(i, j)]);
    }
}

static void json_is_sorted_at_every_depth_and_escapes_what_is_invisible(void **state) {
    HS_AUTO_VALUE json_object *value = parse("{'b': [{'z': 18446744073709551615, 'a': null}], '_a': '/'}");
    hs_set_text(value, "c", "\xc3\xa9\xe2\x80\xa8\xc2\x85\x7f\xf3\xa0\x80\x81\xff");
    capture c;
    hs_print_json_line(begin(&c), value);
    HS_AUTO_FREE char *text = end(&c);
    assert_string_equal(text, "{\"_a\":\"/\",\"b\":[{\"a\":null,\"z\":18446744073709551615}],"
                              "\"c\":\"\xc3\xa9\\u2028\\u0085\\u007f\\udb40\\udc01\\ufffd\"}\n");
}

static void a_pipe_gets_a_progress_line_now_and_then(void **state) {
    capture c;
    hs_progress progress = {.out = begin(&c)};
    HS_AUTO_VALUE json_object *event =
        parse("{'phase': 'searching', 'trials': 1, 'steps': 9, 'distinct': 4}");
    for (uint64_t ms = 0; ms < 15000; ms += 100) {
        hs_set_u64(event, "elapsed_ms", ms);
        hs_progress_show(&progress, event);
    }
    hs_progress_clear(&progress);
    HS_AUTO_FREE char *text = end(&c);
    assert_string_equal(text, "  searching: 1 trial, 9 steps, 4 distinct, 2.0 s\n"
                              "  searching: 1 trial, 9 steps, 4 distinct, 12.0 s\n");
}

/* So a command is never shown as anything but what it is. */
static void quoted_words_survive_cleaning(void **state) {
    hs_rng rng = {1};
    for (int round = 0; round < 2000; round++) {
        char word[6] = "";
        for (size_t i = 0; i + 1 < sizeof word; i++)
            word[i] = (char)hs_rng_below(&rng, round % 2 ? 128 : 256);
        HS_AUTO_FREE char *quoted = hs_shell_word(word);
        HS_AUTO_FREE char *clean = hs_text_line(quoted);
        assert_string_equal(clean, quoted);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_race_names_each_preemption_in_the_users_code),
        cmocka_unit_test(a_thread_keeps_its_colour_throughout),
        cmocka_unit_test(a_place_that_the_label_gives_is_not_repeated),
        cmocka_unit_test(a_deadlock_shows_every_thread_even_without_debug_information),
        cmocka_unit_test(a_pass_leads_with_warnings_and_counts_what_it_saw),
        cmocka_unit_test(no_text_can_forge_a_line_or_steer_the_terminal),
        cmocka_unit_test(only_the_end_of_long_output_is_shown),
        cmocka_unit_test(a_replay_that_missed_says_what_changed_and_ends_with_its_verdict),
        cmocka_unit_test(an_error_or_a_failure_outranks_an_inconclusive_run),
        cmocka_unit_test(json_is_sorted_at_every_depth_and_escapes_what_is_invisible),
        cmocka_unit_test(a_pipe_gets_a_progress_line_now_and_then),
        cmocka_unit_test(quoted_words_survive_cleaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
