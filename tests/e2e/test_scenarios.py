# SPDX-License-Identifier: Apache-2.0
"""Scenario tests: how many executions there are, each rule of the calls, and the traces."""

import json
import math
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import PREFIX, REPOSITORY

CASES = REPOSITORY / "tests/guests/scenarios/cases.c"
EXAMPLES = REPOSITORY / "docs/examples"
MANUAL = REPOSITORY / "docs/scenarios.md"
COVERAGE = "-fsanitize-coverage=trace-pc"


def build(source, *flags, compiler="cc"):
    """The bytes of a shared object."""
    with tempfile.NamedTemporaryFile() as output:
        command = [compiler, "-O1", "-shared", "-fPIC", f"-I{PREFIX}/include", *flags, source]
        subprocess.run([*command, "-o", output.name], check=True)
        return Path(output.name).read_bytes()


@pytest.fixture(scope="module")
def cases():
    return build(CASES, COVERAGE)


@pytest.fixture
def scenes(hs, cases):
    hs.write("cases.so", cases)
    return hs


def options(case, params):
    return [
        word for name, value in ({"case": case} | params).items() for word in ("--param", f"{name}={value}")
    ]


def run(project, command, *args, expect):
    (row,) = json.loads(project.run(command, "--format", "json", *args, expect=expect).stdout)
    return row["outcome"]


def check(project, case, *args, expect=0, **params):
    return run(project, "check", "./cases.so", *options(case, params), *args, expect=expect)


def search(project, case, *args, expect=0, **params):
    return run(project, "test", "./cases.so", "--seed", 1, *options(case, params), *args, expect=expect)


def labels(outcome):
    return [step["label"].rsplit(" (", 1)[0] for step in outcome["failure"]["steps"]]


def line_of(source, text):
    (line,) = [number for number, words in enumerate(source.read_text().splitlines(), 1) if text in words]
    return line


@pytest.mark.parametrize(
    ("case", "n", "executions"),
    [
        ("no_decision", 4, 1),
        ("unordered_without_decision", 4, 1),
        ("ordered", 1, 1),
        ("ordered", 4, 8),
        ("beside_constant", 4, 8),
        *[("unordered", n, count) for n, count in enumerate([1, 3, 13, 75, 541], 1)],
        ("order_in_batch", 4, 192),
        ("order_alone", 3, 6),
        ("triggered_sum", 4, 5),
        ("own_sum", 2, 9),
        ("snapshot_alone", 4, 1),
        ("unordered_group", 4, 24),
        # The compositions of the vectors (2, 2) and (2, 2, 2).
        ("two_inputs", 2, 26),
        ("lanes", 2, 818),
        # One for each first batch; and then for each second one, if the first had a single item.
        ("next_is_lazy", 4, 4),
        ("collect_n_is_lazy", 4, 6),
        ("collects_sorted", 3, 2 * 13),
        # Any 2 of 4. Then 3 from three senders of 2: 1 from each, or 2 from one and 1 from another.
        ("any_two", 4, 6),
        ("any_three_in_lanes", 2, 1 + 3 * 2),
        ("try_next_drains", 4, 8),
        ("phases", 2, 2 * 2 * 2),
        ("members", 1, 1),
    ],
)
def test_counts(scenes, case, n, executions):
    outcome = check(scenes, case, n=n)
    assert (outcome["executions"], outcome["discarded"], outcome["complete"]) == (executions, 0, True)


@pytest.mark.parametrize("jobs", [1, 2, 7])
def test_counts_that_need_many_trials(scenes, jobs):
    assert check(scenes, "ordered", "--jobs", jobs, n=16)["executions"] == 2**15
    assert check(scenes, "unordered", "--jobs", jobs, n=7)["executions"] == 47293
    assert check(scenes, "order_in_batch", "--jobs", jobs, n=6)["executions"] == math.factorial(6) * 2**5


def test_a_snapshot_may_be_any_version(scenes):
    for version in [0, 1, 3, 6, 10]:
        assert check(scenes, "triggered_sum", variant=version + 1)["discarded"] == 4


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("next_starves", "out yields 0 items of the 1 awaited, and nothing more can arrive"),
        ("collect_n_starves", "out yields 4 items of the 5 awaited, and nothing more can arrive"),
        ("yields_starves", "out never yields 5, 6: nothing more can arrive"),
        ("yields_wrong", "out yields 2, where 3 was expected"),
        ("yields_unordered_wrong", "out yields 1, where one of 2, 3 was expected"),
        ("overtaken", "out yields 2, where 1 was expected"),
        ("extra_item", "out yields 4, where nothing more was expected"),
        ("extra_unordered_item", "out yields 4, where nothing more was expected"),
        ("extra_collected_item", "out yields 4, where nothing more was expected"),
        ("collect_overflows", "out yields more than the 3 items that there is room for"),
    ],
)
def test_a_wrong_output_fails(scenes, case, message):
    failure = check(scenes, case, expect=1)["failure"]
    assert message in failure["message"]
    assert f"cases.c:{failure['steps'][-1]['location']['line']}: " in failure["message"]


def test_a_check_that_needs_no_decision_does_not_fork(scenes):
    outcome = check(scenes, "free_check", variant=1, expect=2)
    assert outcome["executions"] == 1
    assert "got past both checks" in outcome["error"]


@pytest.mark.parametrize("case", ["fork_no_more", "fork_only", "fork_only_unordered", "fork_collect_n_only"])
def test_one_branch_checks_and_ends_and_the_others_go_on(scenes, case):
    outcome = check(scenes, case)
    # Two waiting items are batched in 2 ways. With a third, sent after the check, there are 4.
    assert (outcome["executions"], outcome["discarded"]) == (2 + 4, 4)


@pytest.mark.parametrize("explore", [check, search])
def test_the_branch_that_goes_on_has_drained_nothing(scenes, explore):
    outcome = explore(scenes, "sibling_sees_pending", expect=1)
    assert "tick 1, p/count takes 1, 1 from other" in labels(outcome)
    scenes.run("replay", "-", "--exact", "--trust-command", input=outcome["failure"]["bundle"], expect=1)


def test_the_branch_that_checks_comes_first(scenes):
    outcomes = [
        check(scenes, "check_comes_first", "--jobs", jobs, "--seed", 1, expect=1) for jobs in (1, 2, 7)
    ]
    assert outcomes[0]["failure"]["identity"] == "property:out yields no more"
    assert len({(outcome["failure"]["bundle"], outcome["executions"]) for outcome in outcomes}) == 1


def test_try_next_drains(scenes):
    assert check(scenes, "try_next_drains", variant=1, expect=2)["executions"] == 8


@pytest.mark.parametrize("explore", [check, search])
@pytest.mark.parametrize("case", ["receive_after_try_next", "receive_after_collect"])
def test_sending_and_receiving_after_a_drain_is_an_error(scenes, explore, case):
    error = explore(scenes, case, expect=2)["error"]
    assert f"cases.c:{line_of(CASES, f'void {case}(') + 2} ran every waiting tick" in error
    assert "hs_quiesce" in error


def test_no_interleaving_crosses_the_barrier(scenes):
    assert check(scenes, "barrier")["executions"] == 1
    assert "sizes yields 2" in check(scenes, "barrier", variant=1, expect=1)["failure"]["message"]


def test_discards_are_counted_by_line(scenes):
    outcome = check(scenes, "discard_some")
    line = line_of(CASES, '"it took %d"')
    assert (outcome["executions"], outcome["discarded"], outcome["failure"]) == (8, 5, None)
    assert [(row["line"], row["count"], row["example"]) for row in outcome["discards"]] == [
        (line, 5, "it took 1")
    ]
    text = scenes.run("check", "./cases.so", "--param", "case=discard_some").stdout
    assert "complete: 8 executions, 5 of them discarded" in text
    assert f"cases.c:{line}, such as: it took 1" in text
    outcome = search(scenes, "discard_some")
    assert 0 < outcome["discarded"] < outcome["executions"]


@pytest.mark.parametrize("explore", [check, search])
def test_discarding_everything_is_an_error(scenes, explore):
    outcome = explore(scenes, "discard_all", expect=2)
    assert outcome["failure"] is None
    assert "every execution was discarded" in outcome["error"]
    assert f"cases.c:{line_of(CASES, 'only %d')}: only " in outcome["error"]


def test_a_replay_says_where_it_was_discarded(scenes):
    bundle = check(scenes, "discard_instead", expect=1)["failure"]["bundle"]
    done = scenes.run("replay", "-", "--exact", "--param", "variant=1", input=bundle)
    assert f"cases.c:{line_of(CASES, 'are too many')}: 4 ticks are too many" in done.stdout + done.stderr


def test_a_trace_says_what_was_released(scenes):
    def decisions(case):
        steps = check(scenes, case, expect=1)["failure"]["steps"]
        return [(step["tick"], step["released"], step["explanation"]) for step in steps if step["released"]]

    assert decisions("same_snapshot") == [
        (1, "items", "batches vary"),
        (1, "new_snapshot", "the sum lags"),
        (2, "items", "batches vary"),
        (2, "same_snapshot", "the sum lags"),
    ]
    assert decisions("no_items") == [(1, "items", "batches vary"), (1, "no_items", "so do these")]


def test_coverage_guides_the_search(scenes):
    found = [search(scenes, "combination", "--jobs", jobs, expect=1) for jobs in (1, 7)]
    assert "the lock is open" in found[0]["failure"]["message"]
    assert found[0]["failure"] == found[1]["failure"]
    scenes.write("cases.so", build(CASES))
    blind = search(scenes, "combination")
    assert blind["edges_covered"] == 0
    assert any(COVERAGE in warning for warning in blind["warnings"])


@pytest.mark.parametrize("explore", [check, search])
def test_a_crash_has_a_trace(scenes, explore):
    outcome = explore(scenes, "crash", expect=1)
    assert outcome["failure"]["identity"] == "crash:SIGABRT in a handler"
    assert labels(outcome)[-1] == "tick 2, p/tick takes 2 from in, and 2 wait"


def test_only_an_execution_that_gets_nowhere_hangs(scenes):
    assert check(scenes, "flood")["complete"]
    assert check(scenes, "flooded_batch", "--budget-steps", 1, expect=3)["ended_by"] == "steps"
    assert check(scenes, "slow_sender", "--trial-timeout-secs", 1)["complete"]
    outcome = check(scenes, "polls", "--trial-timeout-secs", 1, expect=1)
    assert outcome["failure"]["identity"] == "hang:the test"


def test_build_may_make_names_up_in_a_buffer(scenes):
    outcome = check(scenes, "made_up_names", expect=1)
    assert labels(outcome)[1:3] == ["tick 1, n1/n1 takes 1 from n1", "tick 1, n1/n1 publishes 1 as n1"]
    assert outcome["failure"]["steps"][1]["explanation"] == "reason 1"


def test_a_bound_makes_a_check_incomplete(scenes):
    assert "may be endless" in check(scenes, "endless", n=1, expect=3)["error"]
    assert "limit of 10000 ticks" in search(scenes, "endless", n=1, expect=3)["error"]
    outcome = check(scenes, "ordered", "--max-depth", 3, expect=3)
    assert (outcome["executions"], outcome["cut_short"], outcome["complete"]) == (8, 1, False)
    assert check(scenes, "ordered", "--budget-steps", 10, expect=3)["ended_by"] == "steps"


def test_a_check_stops_at_the_first_execution_that_may_be_endless(scenes):
    outcome = check(scenes, "undecided", expect=3)
    assert outcome["executions"] == 1 and "limit of 65536 decisions" in outcome["error"]


def test_state_that_outlives_an_execution_is_caught(scenes):
    assert "a global that an earlier execution changed" in check(scenes, "leaky", expect=2)["error"]
    scenes.run("doctor", "./cases.so", "--param", "case=leaky", "--steps", 100, expect=1)
    scenes.run("doctor", "./cases.so", "--param", "case=unordered", "--steps", 100)


@pytest.mark.parametrize(
    ("case", "error"),
    [
        ("wrong_size", "an item of in has 4 bytes, but this points to one of 1"),
        ("negative_put", "the count of items of in is -1"),
        ("negative_yields", "the count of items of out is -1"),
        ("negative_collect_n", "the count of items of out is -1"),
        ("null_yields", "the pointer to items of out is NULL"),
        ("unmade_stream", "this stream has not been made"),
        ("next_unordered", "out is unordered, so no item is the next"),
        ("next_from_many", "middle has several senders"),
        ("no_address", "the cluster c reads in, so say which member"),
        ("no_such_member", "c has no member 3"),
        ("hidden_order", "pass cannot have state, since in is unordered"),
        ("late_build", "this call belongs in build, not in the test"),
        ("receive_from_input", "in is not an output port"),
    ],
)
def test_a_misuse_is_an_error_with_its_line(scenes, case, error):
    place, reason = check(scenes, case, expect=2)["error"].split(": ", 1)
    assert error in reason
    assert place.startswith(f"{CASES}:")


def test_a_scenario_has_no_actors_to_spawn(scenes):
    assert "it is a scenario" in scenes.run("spawn", "./cases.so", expect=2).stderr


def test_a_very_long_trace_keeps_its_end(scenes):
    failure = check(scenes, "long_trace", expect=1)["failure"]
    assert "at long last" in failure["message"]
    assert "fails: at long last" in failure["steps"][-1]["label"]
    (note,) = failure["notes"]
    left_out = int(re.search(r"its first (\d+) steps are left out", note)[1])
    assert left_out + len(failure["steps"]) == 1300 * 4 + 1
    scenes.run("replay", "-", "--exact", "--trust-command", input=failure["bundle"], expect=1)


def test_a_step_may_stand_for_many_choices(scenes):
    outcome = check(scenes, "rotated", n=6, expect=1)
    assert outcome["failure"]["shrunk_len"] == 5
    assert labels(outcome) == ["the test sends 2, 3, 4, 5, 6, 1 on in", "p/watch fails: it is rotated"]


def test_read_after_write(scenes):
    source = scenes.write("read_after_write.c", (EXAMPLES / "read_after_write.c").read_text())
    text = scenes.run("check", source.name, expect=1).stdout
    place = f"(read_after_write.c:{line_of(source, 'hs_takes_snapshot')})"
    assert f"sees a new snapshot of count: 0, which is stale; the newest is 2 {place}" in text
    assert "why: readers use a cached count" in text
    for language, block in re.findall(r"```(\w+)\n(.*?)```", MANUAL.read_text(), re.DOTALL):
        assert block in (source.read_text() if language == "c" else text)
    scenes.run("replay", "-", input=text, expect=1)
    assert run(scenes, "test", source.name, expect=1)["failure"]["shrunk_len"] == 1
    assert run(scenes, "test", source.name, "--param", "atomic=1", expect=0)["edges_covered"] > 0
    assert run(scenes, "check", source.name, "--param", "atomic=1", expect=0)["complete"]

    source.write_text(source.read_text().replace("if (atomic)", "if (true)"))
    assert "no longer found" in scenes.run("replay", "-", input=text).stdout


def test_a_cluster_of_three(scenes):
    source = scenes.write("quorum.c", (EXAMPLES / "quorum.c").read_text())
    outcome = run(scenes, "check", source.name, expect=0)
    assert outcome["complete"]
    assert f"{outcome['executions']:,} executions" in MANUAL.read_text()
    for command in ("check", "test"):
        steps = run(scenes, command, source.name, "--param", "read_quorum=1", expect=1)["failure"]["steps"]
        stored = {
            step["member"] for step in steps if step["node"] == "replica" and "takes write" in step["label"]
        }
        stale = [step for step in steps if step["node"] == "replica" and "sends read()" in step["label"]]
        assert len(stored) >= 2
        assert stale[0]["label"].startswith(f"tick {stale[0]['tick']}, replica[{stale[0]['member']}]/store ")


def test_a_scenario_in_cpp(scenes):
    source = scenes.write(
        "echo.cpp",
        """
        #include <hairspring/scenario.h>
        static hs_stream in, out;
        static void echo(hs_scene *s, void *) {
            const int *items;
            size_t count = hs_batch(s, in, &items);
            hs_put_many(s, out, items, count);
        }
        static void build(hs_scene *s) {
            in = hs_new_stream(s, "in", HS_ORDERED, HS_TYPE(int));
            out = hs_new_stream(s, "out", HS_ORDERED, HS_TYPE(int));
            hs_takes_batch(s, hs_on_tick(s, hs_new_process(s, "p"), "echo", echo, 0), in, "batches vary");
        }
        static void test(hs_scene *s) {
            int items[] = {1, 2, 3};
            hs_put_many(s, in, items, 3);
            hs_assert_yields_only(s, out, items, 3);
        }
        const hs_scenario hairspring_scenario = {HS_SCENARIO_VERSION, build, test, {}};
        """,
    )
    scenes.write("echo.so", build(source, "-Wall", "-Wextra", "-pedantic", "-Werror", compiler="c++"))
    assert run(scenes, "check", "./echo.so", expect=0)["executions"] == 4
