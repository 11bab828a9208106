/* SPDX-License-Identifier: Apache-2.0 */
/* Writing bundles, and reading them back from files and logs. */
#include "protocol/bundle/bundle.h"

#include <inttypes.h>

#include "protocol/base/containers.h"
#include "protocol/base/rng.h"
#include "protocol/base/text.h"
#include "tests/unit/unit.h"

#define AUTO_BUNDLE HS_CLEANUP(hs_bundle_freep)
#define ORIGINAL "hairspring-bundle v1\nseed=1\nbuild=0.1.0\n"

static hs_error err;

static hs_bundle *parse(const char *text) {
    hs_bundle *bundle = NULL;
    (void)hs_bundle_parse(text, strlen(text), &bundle, &err);
    return bundle;
}

static void assert_refused(const char *text, const char *why) {
    AUTO_BUNDLE hs_bundle *bundle = parse(text);
    if (bundle || !strstr(err.message, why))
        fail_msg("%s:\n%.2000s", bundle ? "accepted" : err.message, text);
}

static void assert_reads_as(const char *text, const hs_bundle *expected) {
    AUTO_BUNDLE hs_bundle *bundle = parse(text);
    if (!bundle)
        fail_msg("%s:\n%s", err.message, text);
    hs_digest actual = hs_bundle_hash(bundle), wanted = hs_bundle_hash(expected);
    assert_string_equal(actual.hex, wanted.hex);
}

static char *random_text(hs_rng *rng) {
    static const char *const pieces[] = {"a",       " ",
                                         "\t",      "=",
                                         "%",       "%41",
                                         "\n",      "\r",
                                         "\033[1m", "é",
                                         "\xff",    "\xe2\x80\x8b",
                                         "seed=1",  "hairspring-bundle v2"};
    char *text = hs_strdup("");
    for (uint64_t left = hs_rng_below(rng, 5); left > 0; left--) {
        HS_AUTO_FREE char *start = text;
        text = hs_format("%s%s", start, pieces[hs_rng_below(rng, HS_COUNT(pieces))]);
    }
    return text;
}

static hs_bundle *random_bundle(uint64_t seed) {
    hs_rng rng = {seed};
    HS_AUTO_FREE char *target = random_text(&rng);
    hs_bundle *bundle = hs_bundle_new(target, "native", hs_rng_next(&rng));
    for (uint64_t left = hs_rng_below(&rng, 5); left > 0; left--) {
        HS_AUTO_FREE char *name = random_text(&rng);
        HS_AUTO_FREE char *value = random_text(&rng);
        hs_pairs_set(&bundle->params, name, value);
        hs_choice choice = {.id = hs_rng_next(&rng) >> hs_rng_below(&rng, 64),
                            .class = hs_rng_below(&rng, 3)};
        choice.args[hs_rng_below(&rng, HS_CHOICE_ARGS)] = hs_rng_below(&rng, 2) ? hs_rng_next(&rng) : 0;
        arrput(bundle->path, choice);
        arrput(bundle->steps, random_text(&rng));
    }
    return bundle;
}

static void any_bundle_survives_as_clean_text(void **state) {
    for (uint64_t seed = 0; seed < 1000; seed++) {
        AUTO_BUNDLE hs_bundle *bundle = random_bundle(seed);
        HS_AUTO_FREE char *text = hs_bundle_format(bundle);
        HS_AUTO_FREE char *clean = hs_text_clean(text, strlen(text), HS_TEXT_BLOCK);
        assert_string_equal(clean, text);
        assert_reads_as(text, bundle);

        AUTO_BUNDLE hs_bundle *read = parse(text);
        assert_string_equal(read->target, bundle->target);
        assert_int_equal(arrlenu(read->path), arrlenu(bundle->path));
        assert_memory_equal(read->path, bundle->path, arrlenu(bundle->path) * sizeof(hs_choice));
        HS_FOREACH(param, bundle->params)
            assert_string_equal(hs_pairs_get(read->params, param->name), param->value);
    }
}

static void every_cut_and_every_edit_is_refused(void **state) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        AUTO_BUNDLE hs_bundle *bundle = random_bundle(seed);
        HS_AUTO_FREE char *text = hs_bundle_format(bundle);
        for (int at = 0; text[at + 1]; at++) {
            HS_AUTO_FREE char *cut = hs_strndup(text, at);
            assert_refused(cut, at > 20 ? "truncated" : "bundle");
            HS_AUTO_FREE char *edited = hs_format("%s%c%s", cut, text[at] == '1' ? '2' : '1', text + at + 1);
            assert_refused(edited, "bundle");
            HS_AUTO_FREE char *shortened = hs_format("%s%s", cut, strchr(text + at, '\n') + 1);
            assert_refused(shortened, "bundle");
        }
        HS_AUTO_FREE char *extended = hs_format("%sseed=2\n", text);
        assert_refused(extended, "edited");
    }
}

/* margin is a format, given a number that grows from line to line. */
static char *as_logged(const char *text, const char *margin, const char *line_end) {
    char *log = hs_strdup("");
    int number = 1;
    for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
        HS_AUTO_FREE char *start = log;
        HS_AUTO_FREE char *prefix = hs_format(margin, number += 37);
        HS_AUTO_FREE char *content = hs_strndup(line, strcspn(line, "\n"));
        log = hs_format("%s%s%s%s", start, prefix, content, line_end);
    }
    return log;
}

static void a_bundle_is_found_in_a_log(void **state) {
    static const char *const styles[][2] = {
        {"", "\r\n"},
        {"", "\r"},
        {"\t  ", "   \n\n"},
        {"> ", "\n"},
        {"\xc2\xa0", "\n"},
        {"test\tRun tests\t2026-01-02T03:04:05.%07dZ     ", "\n"},
        {"2026-01-02T03:04:05.%06dZ 01O \033[0K", "\033[0;m\r\n"},
        {"[2026-01-02T03:04:05.%03dZ] ", "\n"},
        {"\033[36mapp-1  |\033[0m ", "\n"},
        {"#12 %d.5 ", "\n"},
        {"time=%d target=ci msg: ", "\n"},
    };
    for (uint64_t seed = 0; seed < 20 * HS_COUNT(styles); seed++) {
        AUTO_BUNDLE hs_bundle *bundle = random_bundle(seed);
        if (seed % 2) {
            bundle->format = 0;
            hs_texts_free(HS_TAKE(bundle->steps));
        }
        HS_AUTO_FREE char *text = hs_bundle_format(bundle);
        HS_AUTO_FREE char *report = hs_format("seed=3\nbundle:\n%sseed=4\nwritten\n%spath=/x\n", text, text);
        const char *const *style = styles[seed % HS_COUNT(styles)];
        HS_AUTO_FREE char *log = as_logged(report, style[0], style[1]);
        assert_reads_as(log, bundle);
        HS_AUTO_FREE char *marked = hs_format("\xef\xbb\xbf%s", text);
        assert_reads_as(marked, bundle);
    }
}

/* FNV-1a over a tuple of 64-bit numbers, given here as one digit each. */
static uint64_t action_id(const char *tuple) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < strlen(tuple) * 8; i++)
        hash = (hash ^ (i % 8 ? 0 : tuple[i / 8] - '0')) * UINT64_C(0x100000001b3);
    return hash;
}

static void assert_named(const char *tool, const char *target, int seed, const char *const trace[8],
                         const char *name) {
    HS_AUTO_FREE char *text =
        hs_format("%s-bundle v2\nseed=%d\nbuild=0.1.0\ntarget=%s\nbackend=sim\npath=", tool, seed, target);
    for (size_t step = 0; step < 8; step++) {
        HS_AUTO_FREE char *start = text;
        text = hs_format("%s%s%016" PRIx64, start, step ? "," : "", action_id(trace[step]));
    }
    AUTO_BUNDLE hs_bundle *bundle = parse(text);
    hs_digest hash = hs_bundle_hash(bundle);
    assert_memory_equal(hash.hex, name, strlen(name));
}

/* The first and the last are file names that the original published. */
static void the_originals_bundles_keep_their_names(void **state) {
    static const char *const pubsub[] = {"110", "000", "000", "100", "210", "200", "210", "200"};
    static const char *const lease[] = {"10", "00", "00", "20", "00", "11", "21", "60"};
    assert_named("anthill", "pubsub-buggy", 5, pubsub, "d3858727");
    assert_named("hairspring", "pubsub-buggy", 5, pubsub, "3893b41f");
    assert_named("hairspring", "lock-lease", 100, lease, "ee911c58");
}

static void the_originals_rules_hold_without_a_sum(void **state) {
    AUTO_BUNDLE hs_bundle *bundle = parse(ORIGINAL "path=\nnote\nlater=1\nparam.a%3Db=1%0A%25\nseed=2\n");
    assert_int_equal(bundle->seed, 2);
    assert_string_equal(bundle->backend, "sim");
    assert_string_equal(hs_pairs_get(bundle->params, "a=b"), "1\n%");
}

static void bad_input_is_refused_with_its_cause(void **state) {
    assert_refused("", "not a bundle");
    assert_refused("\xff\xfeh", "UTF-16");
    assert_refused("hairspring-bundle v9\n", "upgrade");
    assert_refused(ORIGINAL "format=2\n", "upgrade");
    assert_refused(ORIGINAL "path=\nseed=-1\n", "line 5: the bundle's 'seed'");
    assert_refused(ORIGINAL "path=0000000000000001,00\n", "entry 2");
    assert_refused(ORIGINAL "path=s:1.2.3.4.5\n", "entry 1");
    assert_refused(ORIGINAL "path=\n" ORIGINAL "path=s:1\n", "line 5: a second");
    HS_AUTO_FREE char *huge = hs_format(ORIGINAL "path=%0*d\n", HS_BUNDLE_BYTES_MAX, 0);
    assert_refused(huge, "larger than 4 MiB");
}

static void an_ad_hoc_target_moves_with_its_project(void **state) {
    HS_AUTO_VALUE json_object *definition = json_tokener_parse(
        "{'name':'t','kind':'process','pids_max':7,'cpus':0.5,'cwd':'/old','env':{'TOKEN':'secret'},"
        "'command':['/old/bin/t','/older','$PROJECT/x','a \\n\xff ']}");
    HS_CLEANUP(hs_target_freep) hs_target *target = NULL;
    HS_CLEANUP(hs_target_freep) hs_target *moved = NULL;
    HS_AUTO_TEXTS char **names = NULL;
    assert_int_equal(hs_target_from_value(definition, &target, &err), 0);
    AUTO_BUNDLE hs_bundle *bundle = hs_bundle_new("t", "native", 1);
    assert_int_equal(hs_bundle_recorded_target(bundle, "/new", &moved, &names, &err), 0);

    hs_bundle_record_target(bundle, target, "/old");
    HS_AUTO_FREE char *text = hs_bundle_format(bundle);
    assert_null(strstr(text, "secret"));
    AUTO_BUNDLE hs_bundle *read = parse(text);
    assert_int_equal(hs_bundle_recorded_target(read, "/new", &moved, &names, &err), 1);
    assert_string_equal(moved->cwd, "/new");
    assert_string_equal(moved->command[0], "/new/bin/t");
    for (size_t i = 1; i < arrlenu(target->command); i++)
        assert_string_equal(moved->command[i], target->command[i]);
    assert_true(moved->ad_hoc && moved->pids_max == 7 && moved->cpus == 0.5 && !moved->env);
    assert_string_equal(names[0], "TOKEN");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bundle_survives_as_clean_text),
        cmocka_unit_test(every_cut_and_every_edit_is_refused),
        cmocka_unit_test(a_bundle_is_found_in_a_log),
        cmocka_unit_test(the_originals_bundles_keep_their_names),
        cmocka_unit_test(the_originals_rules_hold_without_a_sum),
        cmocka_unit_test(bad_input_is_refused_with_its_cause),
        cmocka_unit_test(an_ad_hoc_target_moves_with_its_project),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
