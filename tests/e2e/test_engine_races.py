# SPDX-License-Identifier: Apache-2.0
"""Races in unmodified programs are found, shrunk, explained in source lines, and replayed."""

import pytest
from guests import RACES, build, build_main, build_race, build_shared, each_shared
from harness import NEEDS_ENGINE, PLAIN_ONLY, SANITIZED

pytestmark = NEEDS_ENGINE

# source, extra flags, the failure's identity, and the fewest choices that show it
CASES = [
    ("lost_update.c", [], "violation:counted # of # hits", 1),
    ("lost_update.c", ["-static"], "violation:counted # of # hits", 1),
    ("lock_order.c", [], "deadlock:evict, insert, run_both", 1),
    ("lock_order.c", ["-no-pie", "-O0"], "deadlock:evict, insert, run_both", 1),
    ("null_handle.c", [], "signal:SIGSEGV in use", 1),
    ("tight_timeout.c", [], "exit:3", 1),
    ("handshake.c", [], "signal:SIGABRT in ask", 6),
    ("forked_counter.c", [], "exit:1", 1),
    ("lazy_singleton.cpp", [], "signal:SIGABRT in Registry::build", 1),
    ("last_seat.rs", [], "exit:101", 1),
    ("alarm_lock.c", [], "deadlock:take_sample", 1),
    ("reused_descriptor.c", [], "violation:the settings hold another thread's data", 3),
]


def find(hs, *command, seed=1, flags=()):
    return hs.outcome("--seed", seed, *flags, "--", *command, expect=1)["failure"]


def replay(hs, failure, expect, *flags, **more):
    hs.write("found.hairspring", failure["bundle"])
    done = hs.run("replay", "found.hairspring", *flags, expect=expect, **more)
    return done.stdout + done.stderr


def assert_replays_exactly(hs, failure, *flags, **more):
    report = replay(hs, failure, 1, *flags, **more)
    openings = ("the program", "deadlock", "fails with no preemption")
    assert any(f"\nreproduced: {opening}" in report for opening in openings)
    assert "recorded course" not in report


@pytest.mark.parametrize("source, flags, identity, fewest", CASES)
def test_race_is_found_explained_and_replayed(hs, source, flags, identity, fewest):
    program = build_race(hs, source, "-g", *flags)
    failure = find(hs, program)
    assert (failure["identity"], failure["shrunk_len"]) == (identity, fewest)

    lines = (RACES / source).read_text().splitlines()
    places = [row["location"] for row in failure["steps"] + failure["threads"] if row.get("location")]
    assert any(place["file"] == source and "BUG" in lines[place["line"] - 1] for place in places), places

    assert_replays_exactly(hs, failure)
    passed = hs.outcome("--seed", 1, "--trials", 1000, "--", program, "fixed", expect=0)
    assert passed["rated"] == 1000
    assert passed["distinct_schedules"] > 5


@pytest.mark.parametrize("row", each_shared("bug"))
def test_shared_guest(hs, row):
    if SANITIZED and row["language"] in ("java", "python"):
        pytest.skip("the search is long, and the probes take these runtimes through the sanitized engine")
    command = build_shared(hs, row)
    failure = find(hs, *command, "buggy", flags=("--budget-secs", 240))
    kinds = {"exit 1": "exit", "deadlock": "deadlock", "abort": "signal"}
    assert failure["kind"] == kinds[row["fails_by"]]
    is_compiled = row["language"] in ("c", "c++", "rust")
    assert failure["shrunk_len"] <= 5 or not is_compiled
    assert_replays_exactly(hs, failure)
    trials = 2000 if is_compiled else 100
    passed = hs.outcome("--trials", trials, "--budget-secs", 240, "--", *command, "fixed", expect=0)
    assert passed["rated"] == trials


@pytest.mark.parametrize("row", each_shared("probe"))
def test_shared_probe_prints_what_its_seed_says(hs, row):
    command = build_shared(hs, row)
    first = hs.run("exec", "--seed", 7, "--", *command).stdout
    hs.run("shutdown")
    assert hs.run("exec", "--seed", 7, "--", *command).stdout == first
    assert hs.run("exec", "--seed", 8, "--", *command).stdout != first


@pytest.mark.parametrize("sleep, expect", [("pause();", 1), ("sleep(2);", 0)])
def test_an_interval_timer_that_wakes_nobody_does_not_hide_a_deadlock(hs, sleep, expect):
    body = "signal(SIGALRM, SIG_IGN); ualarm(100000, 100000);" + sleep
    assert ("deadlock" in hs.run("exec", "--", build_main(hs, body), expect=expect).stderr) == bool(expect)


def test_a_far_alarm_leaves_each_trial_its_own_data(hs):
    body = "alarm(60); unsigned char byte; getrandom(&byte, 1, 0); return byte == 7;"
    failure = find(hs, build_main(hs, body, "#include <sys/random.h>"))
    assert "param.start" not in failure["bundle"] and "param.data_seed" not in failure["bundle"]


@PLAIN_ONLY
def test_the_number_of_jobs_changes_only_speed(hs):
    program = build_race(hs, "handshake.c", "-g")
    for variant, expect in (("buggy", 1), ("fixed", 0)):
        flags = ("--seed", 5, "--trials", 20000 if expect else 3000, "--", program, variant)
        outcomes = [
            hs.outcome("--jobs", jobs, *flags, expect=expect) | {"elapsed_ms": 0} for jobs in (1, 2, 7)
        ]
        assert outcomes[0] == outcomes[1] == outcomes[2]


def test_a_program_without_debug_information_is_told_to_add_it(hs):
    failure = find(hs, build_race(hs, "lock_order.c"))
    assert any("-g" in note for note in failure["notes"])
    assert "insert" in failure["identity"]
    assert not find(hs, build_race(hs, "lock_order.c", "-g"))["notes"]


def test_replay_works_from_another_shell_and_store(hs, new_project):
    failure = find(hs, build_race(hs, "null_handle.c", "-g"))
    other = new_project("a much longer name, with spaces")
    other.write("null_handle", (hs.dir / "null_handle").read_bytes()).chmod(0o755)
    env = {"PATH": other.env["PATH"] + ":/nowhere" * 300, "LANG": "C"}
    assert_replays_exactly(other, failure, "--trust-command", env=env)


def test_replay_after_a_rebuild_tells_still_fails_from_fixed(hs):
    failure = find(hs, build_race(hs, "lock_order.c", "-g"))
    text = (RACES / "lock_order.c").read_text()

    hs.write("lock_order.c", text.replace("read_variant(argc, argv);", 'puts("hello");'))
    build(hs, "lock_order.c", "-g", "-O0", "-static")
    moved = replay(hs, failure, 1)
    assert "reproduced: it still fails" in moved
    assert "target.exe" in moved

    hs.write("lock_order.c", text.replace("read_variant(argc, argv);", "fixed = 1;"))
    build(hs, "lock_order.c", "-g")
    assert "no longer found in 20000 trials" in replay(hs, failure, 0)
    replay(hs, failure, 3, "--exact")


def test_a_fix_in_a_library_counts_as_a_change(hs):
    text = (RACES / "null_handle.c").read_text().replace("int main(", "int library_main(")
    hs.write("race.h", (RACES / "race.h").read_text())
    hs.write(
        "main.c", "int library_main(int, char **);\nint main(int c, char **v) { return library_main(c, v); }"
    )

    def build_library(source):
        hs.write("libdevice.c", source)
        build(hs, "libdevice.c", "-g", "-shared", "-fPIC")

    build_library(text)
    failure = find(hs, build(hs, "main.c", "-g", "./libdevice"))
    assert failure["identity"] == "signal:SIGSEGV in use"
    build_library(text.replace("fixed ? copy : handle", "copy"))
    assert "libdevice" in replay(hs, failure, 0)
