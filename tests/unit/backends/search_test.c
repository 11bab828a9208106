/* SPDX-License-Identifier: Apache-2.0 */
/* Whole jobs on the toy backend: the verdict rules that only a backend with a default schedule meets. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/base/containers.h"
#include "protocol/base/text.h"
#include "tests/unit/backends/toy.h"
#include "tests/unit/unit.h"

#define AUTO_TOY HS_CLEANUP(toy_done) toy

/* The value at a JSON pointer into the outcome, as text. */
static const char *field(const toy *self, const char *pointer) {
    json_object *value = NULL;
    if (json_pointer_get(self->outcome, pointer, &value) < 0)
        fail_msg("no %s in %s", pointer, json_object_to_json_string(self->outcome));
    return json_object_get_string(value) ?: "null";
}

static void assert_says(const toy *self, const char *pointer, const char *part) {
    if (!strstr(field(self, pointer), part))
        fail_msg("no \"%s\" at %s in %s", part, pointer, json_object_to_json_string(self->outcome));
}

static void assert_is(const toy *self, const char *pointer, const char *text) {
    assert_says(self, pointer, text);
    assert_string_equal(field(self, pointer), text);
}

static void correct(const toy_trial *trial) {
}

static void racy(const toy_trial *trial) {
    if ((trial->places & 0x112) == 0x112)
        toy_fail(trial, "exit:1");
}

static void rarely_racy_and_sometimes_lost(const toy_trial *trial) {
    for (volatile int spin = 0; spin < 20000; spin++)
        continue;
    if ((trial->places & 0x1f) == 0x1f)
        toy_fail(trial, "exit:1");
    else if (trial->places % 97 == 1)
        _exit(3);
    else if (trial->places % 31 == 1)
        hs_trial_set_unrated(trial->result, HS_UNRATED_UNSUPPORTED, "at %u", trial->places);
}

static void the_number_of_jobs_changes_nothing(void **state) {
    static const uint64_t jobs[] = {1, 2, 7};
    uint64_t most_trials = 0;
    for (uint64_t seed = 0; seed < 6; seed++) {
        HS_AUTO_FREE char *expected = NULL;
        for (size_t i = 0; i < HS_COUNT(jobs); i++) {
            AUTO_TOY self = toy_new(rarely_racy_and_sometimes_lost);
            self.job.seed = seed;
            self.job.jobs = jobs[i];
            self.target.budget.max_trials = 1000;
            toy_run(&self, HS_JOB_SEARCH);
            hs_set_u64(self.outcome, "elapsed_ms", 0);
            hs_set_u64(self.outcome, "lessons", self.lessons);
            expected = expected ?: hs_strdup(field(&self, ""));
            assert_string_equal(field(&self, ""), expected);
            most_trials = HS_MAX(most_trials, hs_get_u64(self.outcome, "trials", 0));
        }
    }
    assert_true(most_trials > 256);
}

static void slow(const toy_trial *trial) {
    usleep(1000);
}

static void executors_start_only_when_there_is_work_for_them(void **state) {
    AUTO_TOY self = toy_new(slow);
    self.job.jobs = 7;
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/trials", "500");
    assert_int_equal(shared->executors, 7);
    self.target.budget.max_trials = 2;
    toy_run(&self, HS_JOB_SEARCH);
    assert_int_equal(shared->executors, 1);
    assert_says(&self, "/warnings", "only 2 trials were rated");
}

static void a_failure_shrinks_to_the_preemptions_that_it_needs(void **state) {
    AUTO_TOY self = toy_new(racy);
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/status", "failed");
    assert_is(&self, "/failure/kind", "exit");
    assert_is(&self, "/failure/baseline", "false");
    assert_says(&self, "/failure/message", "to 3 preemptions");
    assert_is(&self, "/failure/steps/2/action_id", "0000000000000008");
    assert_says(&self, "/failure/bundle", "param.data_seed=");
    assert_says(&self, "/failure/bundle", "param.host.loader.libc.sha256=");
}

static void two_bugs(const toy_trial *trial) {
    if (trial->places & 1)
        toy_fail(trial, trial->places & 0x300 ? "exit:1" : "exit:2");
}

static void shrinking_never_slides_into_another_failure(void **state) {
    for (uint64_t seed = 0; seed < 10; seed++) {
        AUTO_TOY self = toy_new(two_bugs);
        self.job.seed = seed * 100;
        toy_run(&self, HS_JOB_SEARCH);
        assert_is(&self, "/failure/shrunk_len",
                  hs_text_is(field(&self, "/failure/identity"), "exit:1") ? "2" : "1");
    }
}

static void fails_when_warm(const toy_trial *trial) {
    if (trial->trials_before == 30)
        toy_fail(trial, "exit:1");
}

static void a_failure_that_does_not_repeat_is_unrated(void **state) {
    AUTO_TOY self = toy_new(fails_when_warm);
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/status", "passed");
    assert_is(&self, "/trials", "500");
    assert_is(&self, "/unrated/0/reason", "not_repeated");
    assert_is(&self, "/unrated/0/count", "16");
    assert_says(&self, "/warnings/0", "not deterministic");
}

static void shrinks_too_well_when_warm(const toy_trial *trial) {
    racy(trial);
    if (trial->request->steering == HS_STEER_CHOICES && !(trial->request->flags & HS_TRIAL_COLD))
        toy_fail(trial, "exit:1");
}

static void a_shrunk_trace_that_does_not_repeat_gives_way_to_the_first(void **state) {
    AUTO_TOY self = toy_new(shrinks_too_well_when_warm);
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/status", "failed");
    assert_is(&self, "/failure/shrunk_len", field(&self, "/failure/original_len"));
    assert_says(&self, "/warnings/0", "shown as it was found");
    assert_null(strstr(field(&self, "/failure/message"), "shrunk"));
}

static void wants_a_file(const toy_trial *trial) {
    toy_fail(trial, "exit:2");
    dprintf(STDERR_FILENO, "cannot open it\n");
    if (trial->result->detail)
        hs_push(hs_set(trial->result->detail, "missing_paths", hs_new_array()), hs_new_text("/data/input"));
}

static void a_failing_baseline_is_a_failure_unless_the_sandbox_hid_its_file(void **state) {
    AUTO_TOY self = toy_new(wants_a_file);
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/failure/baseline", "true");
    assert_is(&self, "/failure/message", "fails with no preemption: exit:2");
    assert_is(&self, "/failure/stderr", "cannot open it\n");

    self.hidden_path = "/data/input";
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/status", "inconclusive");
    assert_is(&self, "/failure", "null");
    assert_says(&self, "/error", "hid /data/input, which exists; show it with --path");
}

static void wants_a_file_when_preempted(const toy_trial *trial) {
    if (trial->places)
        wants_a_file(trial);
}

static void a_hidden_file_is_a_warning_on_any_other_failure(void **state) {
    AUTO_TOY self = toy_new(wants_a_file_when_preempted);
    self.hidden_path = "/data/input";
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/status", "failed");
    assert_says(&self, "/warnings/0", "hid /data/input");
}

static void wants_a_server(const toy_trial *trial) {
    toy_fail(trial, "exit:2");
    if (trial->result->detail)
        hs_push(hs_set(trial->result->detail, "refused_connections", hs_new_array()), hs_new_text("db:5432"));
}

static void a_baseline_that_was_refused_a_connection_is_inconclusive(void **state) {
    AUTO_TOY self = toy_new(wants_a_server);
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/status", "inconclusive");
    assert_says(&self, "/error",
                "db:5432; a trial has no network outside itself, so start the server inside");
}

static void one_schedule(const toy_trial *trial) {
    trial->result->schedule_hash = 1;
}

static void mostly_unsupported(const toy_trial *trial) {
    if (trial->request->index % 3 != 0)
        hs_trial_set_unrated(trial->result, HS_UNRATED_UNSUPPORTED, "it called io_uring_setup");
}

static void runs_out_of_memory(const toy_trial *trial) {
    shared->oom_kills++;
    raise(SIGKILL);
}

static void a_search_that_saw_too_little_says_so(void **state) {
    AUTO_TOY self = toy_new(correct);
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/warnings", "[ ]");

    self.script = one_schedule;
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/status", "passed");
    assert_says(&self, "/warnings/0", "the same schedule");

    self.script = mostly_unsupported;
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/status", "inconclusive");
    assert_is(&self, "/error",
              "333 of 500 trials could not be rated (unsupported): it called io_uring_setup");

    self.script = runs_out_of_memory;
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/ended_by", "unrated");
    assert_says(&self, "/error", "8 of 8 trials could not be rated (memory_limit)");
}

static void is_killed_after_the_kill_was_counted(const toy_trial *trial) {
    if (trial->trials_before > 0)
        raise(SIGKILL);
    shared->oom_kills++;
    hs_trial_set_unrated(trial->result, HS_UNRATED_HOST_FAILURE, "out of memory");
}

static void a_kill_between_batches_is_still_blamed_on_memory(void **state) {
    AUTO_TOY self = toy_new(is_killed_after_the_kill_was_counted);
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/unrated/0/reason", "memory_limit");
    assert_is(&self, "/unrated/0/count", "8");
}

static void stuck(const toy_trial *trial) {
    pause();
}

static void a_stuck_trial_is_cut_off_or_timed_out_or_a_failure(void **state) {
    AUTO_TOY self = toy_new(stuck);
    self.target.hang_is_violation = true;
    self.target.budget.wall_secs = 1;
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/status", "inconclusive");
    assert_is(&self, "/trials", "0");
    assert_says(&self, "/error", "the first trial had not ended");

    self.target.budget = (hs_budget){.wall_secs = 30, .max_trials = 1};
    self.target.trial_timeout_secs = 1;
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/failure/identity", "hang");

    self.target.hang_is_violation = false;
    toy_run(&self, HS_JOB_SEARCH);
    assert_is(&self, "/unrated/0/reason", "timeout");
}

static toy with_bundle(void) {
    toy self = toy_new(racy);
    toy_run(&self, HS_JOB_SEARCH);
    self.job.bundle = hs_strdup(field(&self, "/failure/bundle"));
    return self;
}

static void half_fixed(const toy_trial *trial) {
    if (trial->places == 0x8112)
        toy_fail(trial, "exit:1");
}

static void a_miss_means_what_the_changes_allow(void **state) {
    AUTO_TOY self = with_bundle();
    toy_run(&self, HS_JOB_REPLAY);
    assert_is(&self, "/reproduced", "true");
    assert_is(&self, "/changes", "[ ]");

    self.script = correct;
    toy_run(&self, HS_JOB_REPLAY);
    assert_is(&self, "/status", "inconclusive");
    assert_says(&self, "/error", "although the program is unchanged");

    self.rules_version++;
    toy_run(&self, HS_JOB_REPLAY);
    assert_is(&self, "/summary", "NOT reproduced: no longer found in 500 trials");

    self.program = "second";
    self.script = half_fixed;
    toy_run(&self, HS_JOB_REPLAY);
    assert_says(&self, "/changes/0", "target.exe.sha256");
    assert_is(&self, "/same_failure", "true");
    assert_is(&self, "/failure/shrunk_len", "4");

    self.script = two_bugs;
    toy_run(&self, HS_JOB_REPLAY);
    assert_is(&self, "/status", "failed");
    assert_is(&self, "/reproduced", "false");
}

static void slow_and_still_wrong_elsewhere(const toy_trial *trial) {
    usleep(20000);
    if (trial->places == 0)
        toy_fail(trial, "exit:1");
}

static void deaf_to_near_trials(const toy_trial *trial) {
    trial->result->schedule_hash = 1;
    if (trial->places == 0)
        toy_fail(trial, "exit:1");
}

static void trials_near_the_bundle_leave_room_for_a_fresh_search(void **state) {
    AUTO_TOY self = with_bundle();
    self.program = "second";
    self.script = deaf_to_near_trials;
    self.target.budget = (hs_budget){.wall_secs = 30, .max_trials = 4000};
    toy_run(&self, HS_JOB_REPLAY);
    assert_is(&self, "/trials", "17");

    self.script = slow_and_still_wrong_elsewhere;
    self.job.jobs = 1;
    self.target.budget.wall_secs = 6;
    toy_run(&self, HS_JOB_REPLAY);
    assert_is(&self, "/ended_by", "failure");
}

static void exact_refuses_another_loader_unless_allowed(void **state) {
    AUTO_TOY self = toy_new(racy);
    self.job.bundle = hs_strdup("hairspring-bundle v3\nseed=1\nbuild=0.1.0\ntarget=toy\nbackend=toy\n"
                                "param.host.loader.libc.sha256=00\npath=\n");
    self.job.exact = true;
    toy_run(&self, HS_JOB_REPLAY);
    assert_is(&self, "/status", "error");
    assert_is(&self, "/error_code", "environment_mismatch");

    self.job.allow_environment_change = true;
    toy_run(&self, HS_JOB_REPLAY);
    assert_is(&self, "/status", "inconclusive");
    assert_is(&self, "/environment_changed", "true");
}

static void prints_its_past(const toy_trial *trial) {
    dprintf(STDOUT_FILENO, "same\n%s\n", trial->trials_before > 2 ? "warm" : "cold");
}

static void doctor_compares_output(void **state) {
    AUTO_TOY self = toy_new(racy);
    toy_run(&self, HS_JOB_DOCTOR);
    assert_is(&self, "/deterministic", "true");

    self.script = prints_its_past;
    toy_run(&self, HS_JOB_DOCTOR);
    assert_is(&self, "/status", "failed");
    assert_is(&self, "/divergence/seed", "3");
    assert_is(&self, "/divergence/first", "stdout: warm");
    assert_is(&self, "/divergence/second", "stdout: cold");
}

static void greets_and_exits(const toy_trial *trial) {
    dprintf(STDOUT_FILENO, "\033[1mhello");
    toy_fail(trial, "exit:7");
    hs_trial_set_ending(trial->result, W_EXITCODE(7, 0));
}

static void exec_relays_raw_output_and_the_exit_code(void **state) {
    AUTO_TOY self = toy_new(greets_and_exits);
    toy_run(&self, HS_JOB_EXEC);
    arrput(self.relayed, '\0');
    assert_string_equal(self.relayed, "\033[1mhello");
    assert_is(&self, "/exit_code", "7");
    assert_is(&self, "/signal", "null");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_number_of_jobs_changes_nothing),
        cmocka_unit_test(executors_start_only_when_there_is_work_for_them),
        cmocka_unit_test(a_failure_shrinks_to_the_preemptions_that_it_needs),
        cmocka_unit_test(shrinking_never_slides_into_another_failure),
        cmocka_unit_test(a_failure_that_does_not_repeat_is_unrated),
        cmocka_unit_test(a_shrunk_trace_that_does_not_repeat_gives_way_to_the_first),
        cmocka_unit_test(a_failing_baseline_is_a_failure_unless_the_sandbox_hid_its_file),
        cmocka_unit_test(a_hidden_file_is_a_warning_on_any_other_failure),
        cmocka_unit_test(a_baseline_that_was_refused_a_connection_is_inconclusive),
        cmocka_unit_test(a_search_that_saw_too_little_says_so),
        cmocka_unit_test(a_kill_between_batches_is_still_blamed_on_memory),
        cmocka_unit_test(a_stuck_trial_is_cut_off_or_timed_out_or_a_failure),
        cmocka_unit_test(a_miss_means_what_the_changes_allow),
        cmocka_unit_test(trials_near_the_bundle_leave_room_for_a_fresh_search),
        cmocka_unit_test(exact_refuses_another_loader_unless_allowed),
        cmocka_unit_test(doctor_compares_output),
        cmocka_unit_test(exec_relays_raw_output_and_the_exit_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
