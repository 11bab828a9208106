/* SPDX-License-Identifier: Apache-2.0 */
/* hairspring.toml, targets and jobs. */
#include "protocol/config/config.h"

#include "protocol/base/containers.h"
#include "protocol/base/rng.h"
#include "protocol/base/suggest.h"
#include "protocol/base/text.h"
#include "protocol/config/toml.h"
#include "protocol/job/job.h"
#include "tests/unit/unit.h"

#define AUTO_CONFIG HS_CLEANUP(hs_config_freep)
#define PROCESS "[target.t]\nkind = 'process'\ncommand = ['sh']\n"
#define SIM "[target.t]\nkind = 'sim'\nsim = 'm.c'\n"

static const char full[] = PROCESS "description = 'all'\n"
                                   "budget = { max_steps = '18446744073709551615', max_trials = 0 }\n"
                                   "memory_max = '512M'\ncpus = 1.5\npaths = ['../data']\ncwd = './sub'\n"
                                   "env = { TOKEN = 'secret', LANG = 'de_DE' }\nbackend = 'hermit'\n"
                                   "heuristic = 'sticky-random'\nsticky_permille = 900\nskid_margin = 25\n"
                                   "[target.lock-lease]\nkind = 'wasm'\nmodule = 'm.wat'\ncommand = ['x']\n"
                                   "chaos = false\n";
static hs_error err;

static hs_config *load(const char *text) {
    HS_AUTO_VALUE json_object *file = NULL;
    hs_config *config = NULL;
    if (hs_toml_parse("f", text, strlen(text), &file, &err) == 0)
        (void)hs_config_from_targets("f", hs_get(file, "target"), &config, &err);
    return config;
}

static void defaults_are_filled_in(void **state) {
    AUTO_CONFIG hs_config *sim = load(SIM);
    AUTO_CONFIG hs_config *process = load("\xef\xbb\xbf[target.t]\r\nkind='process'\r\ncommand=['sh']\r\n");
    const hs_target *target = hs_config_find(process, "t", NULL, &err);
    assert_int_equal(hs_config_find(sim, "t", NULL, &err)->trial_timeout_secs, 10);
    assert_int_equal(target->trial_timeout_secs, 60);
    assert_int_equal(target->budget.max_steps, 200000);
    assert_int_equal(target->budget.max_trials, 0);
    assert_int_equal(target->memory_max, 2 * HS_GIB);
    assert_int_equal(target->pids_max, 512);
    assert_string_equal(target->backend, "auto");
}

static void values_are_read_and_demos_give_way(void **state) {
    AUTO_CONFIG hs_config *config = load(full);
    const hs_target *target = hs_config_find(config, "t", NULL, &err);
    assert_int_equal(target->budget.max_steps, UINT64_MAX);
    assert_int_equal(target->budget.max_trials, 1);
    assert_int_equal(target->memory_max, 512 * HS_MIB);
    assert_true(target->cpus == 1.5);
    assert_int_equal(arrlenu(config->entries), hs_demo_count + 1);
    for (size_t i = 0; i < arrlenu(config->entries); i++) {
        const char *name = config->entries[i].target->name;
        assert_int_equal(config->entries[i].is_demo,
                         strcmp(name, "lock-lease") != 0 && strcmp(name, "t") != 0);
    }
    assert_null(hs_config_find(config, "lock-lease", NULL, &err)->command);
    bool has_suggestion = true;
    assert_null(hs_config_find(config, "nothing like it", &has_suggestion, &err));
    assert_false(has_suggestion);
    assert_null(hs_config_find(config, "pubsub_bugy", &has_suggestion, &err));
    assert_true(has_suggestion);
    assert_string_equal(err.message, "unknown target 'pubsub_bugy'; did you mean 'pubsub-buggy'?");
}

static void errors_name_the_line_and_the_key(void **state) {
    static const char *const cases[][2] = {
        {"[target.t]\nknid = 'sim'", "f:2: target 't': unknown key 'knid'; did you mean 'kind'?"},
        {SIM "wall_secs = 1", "f:4: target 't': unknown key 'wall_secs'; did you mean 'budget.wall_secs'?"},
        {SIM "[target.t.budget]\n\nmax_step = 1", "f:6: target 't': budget: unknown key 'max_step'; did"},
        {"\n[target.t]\nsim = 'x'", "f:2: target 't': 'kind' is missing"},
        {"[target.t]\nkind = 'proces'", "f:2: target 't': 'kind' must be sim, wasm, process or cluster, not"},
        {"[target.t]\nkind = 'process'\ncommand = ['']", "f:3: target 't': 'command' is empty"},
        {"[target.t]\nkind = 'process'\ncommand = 'a b'", "f:3: target 't': 'command' must be an array"},
        {"[target.'a b']", "f:1: target 'a b': a name is"},
        {"[target]\nkind = 'sim'", "f:2: 'kind' must be inside a table"},
        {"[[target]]", "f:1: 'target' must hold"},
        {SIM "chaos = true", "f:4: target 't': 'chaos' is for process targets"},
        {SIM "memory_max = '99999999999T'", "f:4: target 't': 'memory_max' must be a number of bytes"},
        {SIM "pids_max = -1", "f:4: target 't': 'pids_max' must be a whole number"},
        {SIM "cpus = nan", "f:4: target 't': 'cpus' must be from 0"},
        {SIM "sim = 'again'", "f:4: "},
        {PROCESS "[target.t.env]\nA = 1", "f:5: target 't': 'env.A' must be a string"},
        {PROCESS "env.HAIRSPRING_PROC = 'x'", "f:4: target 't': 'env' may not set HAIRSPRING_PROC,"},
        {PROCESS "hermit_args = ['--seed=1']", "f:4: target 't': 'hermit_args' may not set --seed,"},
        {PROCESS "hermit_args = ['-e', 'HAIRSPRING_PROC_PID=1']", "f:4: target 't': 'hermit_args' may not"},
        {PROCESS "heuristic = 'none'", "f:4: target 't': 'heuristic' can be none only"},
        {PROCESS "sticky_permille = 1", "f:4: target 't': 'sticky_permille' needs"},
        {PROCESS "parallelism = 65", "f:4: target 't': 'parallelism' must be from 1 to 64"},
    };
    for (size_t i = 0; i < HS_COUNT(cases); i++) {
        assert_null(load(cases[i][0]));
        if (!hs_text_after(err.message, cases[i][1]))
            fail_msg("case %zu: %s", i, err.message);
    }
}

static void a_missing_file_is_an_error_only_when_named(void **state) {
    AUTO_CONFIG hs_config *config = NULL;
    assert_int_equal(hs_config_load("no/such.toml", true, &config, &err), -ENOENT);
    assert_int_equal(hs_config_load("no/such.toml", false, &config, &err), 0);
    assert_false(config->has_file);
    assert_int_equal(arrlenu(config->entries), hs_demo_count);
}

static void endless_nesting_is_refused(void **state) {
    static const size_t depths[] = {100, 4000, 400000};
    for (size_t i = 0; i < HS_COUNT(depths); i++) {
        HS_AUTO_FREE char *key = hs_alloc(2 * depths[i] + 1, 1);
        for (size_t at = 0; at < 2 * depths[i]; at++)
            key[at] = "a."[at % 2];
        HS_AUTO_FREE char *text = hs_format("%sa = 1", key);
        assert_null(load(text));
    }
}

static void check_round_trip(hs_target *target) {
    hs_job job = {.target = target, .project = "/p", .seed = UINT64_MAX};
    HS_AUTO_VALUE json_object *sent = hs_job_to_value(&job, true);
    HS_CLEANUP(hs_job_freep) hs_job *received = NULL;
    if (hs_job_from_value(sent, &received, &err) < 0)
        fail_msg("%s", err.message);
    HS_AUTO_VALUE json_object *again = hs_job_to_value(received, true);
    assert_true(json_object_equal(sent, again));
    HS_AUTO_VALUE json_object *stored = hs_job_to_value(&job, false);
    assert_null(hs_get(hs_get(stored, "target"), "env"));
}

static void a_damaged_file_is_refused_by_line_or_survives_the_wire(void **state) {
    static const char bytes[] = "0123456789 '\"#=.[]{},\n-ax";
    hs_rng rng = {1};
    size_t accepted = 0;
    for (int i = 0; i < 3000; i++) {
        HS_AUTO_FREE char *text = hs_strdup(full);
        text[hs_rng_below(&rng, sizeof full - 1)] = bytes[hs_rng_below(&rng, sizeof bytes - 1)];
        AUTO_CONFIG hs_config *config = load(text);
        if (!config) {
            assert_in_range(strtoul(err.message + strlen("f:"), NULL, 10), 1, 21);
            continue;
        }
        accepted++;
        HS_FOREACH(entry, config->entries)
            check_round_trip(entry->target);
    }
    assert_in_range(accepted, 100, 2000);
}

static void check_environment(const hs_job *job, const char *expected) {
    HS_AUTO_TEXTS char **environment = hs_job_environment(job);
    HS_AUTO_FREE char *text = hs_text_join(environment, " ");
    assert_string_equal(text, expected);
}

static void the_environment_is_pinned_under_the_targets_own(void **state) {
    AUTO_CONFIG hs_config *config = load(full);
    hs_job job = {.target = hs_config_find(config, "t", NULL, &err), .project = "/p"};
    check_environment(&job, "LANG=de_DE LC_ALL=C PATH=/usr/local/bin:/usr/bin:/bin TOKEN=secret TZ=UTC");
    free(job.target->backend);
    job.target->backend = hs_strdup("native");
    check_environment(&job, "HOME=/tmp LANG=de_DE PATH=/usr/local/bin:/usr/bin:/bin TOKEN=secret TZ=UTC");

    HS_AUTO_FREE char *cwd = hs_job_cwd(&job);
    HS_AUTO_FREE char *program = NULL;
    assert_string_equal(cwd, "/p/sub");
    assert_int_equal(hs_job_find_program(&job, &program, &err), 0);
    assert_true(hs_text_ends_with(program, "/bin/sh"));
    job.target->command[0][0] = '?';
    assert_int_equal(hs_job_find_program(&job, &program, &err), -ENOENT);
    assert_non_null(strstr(err.message, "env.PATH"));
    job.target->command[0][0] = 's';
    hs_pairs_set(&job.target->env, "PATH", "bin");
    assert_int_equal(hs_job_find_program(&job, &program, &err), -ENOENT);
}

static void only_near_misses_are_suggested(void **state) {
    static const char *const names[] = {"test", "targets", "replay", "trial_timeout_secs"};
    static const char *const cases[][2] = {
        {"tset", "test"}, {"TARGET", "targets"}, {"timeout", "trial_timeout_secs"}, {"zebra", ""}, {"", ""}};
    for (size_t i = 0; i < HS_COUNT(cases); i++) {
        hs_suggestion guess = {.typed = cases[i][0]};
        for (size_t j = 0; j < HS_COUNT(names); j++)
            hs_suggest(&guess, names[j]);
        assert_string_equal(guess.best ? guess.best : "", cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_filled_in),
        cmocka_unit_test(values_are_read_and_demos_give_way),
        cmocka_unit_test(errors_name_the_line_and_the_key),
        cmocka_unit_test(a_missing_file_is_an_error_only_when_named),
        cmocka_unit_test(endless_nesting_is_refused),
        cmocka_unit_test(a_damaged_file_is_refused_by_line_or_survives_the_wire),
        cmocka_unit_test(the_environment_is_pinned_under_the_targets_own),
        cmocka_unit_test(only_near_misses_are_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
