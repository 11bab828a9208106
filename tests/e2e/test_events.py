# SPDX-License-Identifier: Apache-2.0
"""Assertions, ordered events and choices of programs under the native engine."""

import json
import re

import pytest
from guests import build, build_main
from harness import NEEDS_ENGINE, REPOSITORY

pytestmark = NEEDS_ENGINE


def program(hs, body, above=""):
    hs.write("wire.h", (REPOSITORY / "tests/guests/events/wire.h").read_bytes())
    return build_main(hs, body, f'#include "wire.h"\n{above}')


def search(hs, *command, expect, trials=3000):
    return hs.outcome("--seed", 1, "--trials", trials, "--", *command, expect=expect)


def replay(hs, failure, *flags, expect=1):
    hs.write("found.hairspring", failure["bundle"])
    return hs.run("replay", "found.hairspring", *flags, expect=expect).stdout


def rows(outcome):
    return {row["guest"]["id"]: row for row in outcome["properties"]}


def labels(failure):
    return [step["label"] for step in failure["steps"]]


RACE = """
static volatile int total;
static void *add(void *unused) {
    SEND("\\"event\\",\\"name\\":\\"adding\\",\\"data\\":[1]");
    total++;
    return NULL;
}
static void audit(void) { CHECK("always", "nothing is lost", total == 2); }
"""
TWO_THREADS = """
    pthread_t a, b;
    pthread_create(&a, NULL, add, NULL);
    pthread_create(&b, NULL, add, NULL);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
"""


def test_a_false_always_ends_the_trial_with_its_threads_stack(hs):
    outcome = search(hs, program(hs, TWO_THREADS + 'audit(); write(1, "went on", 7);', RACE), expect=1)
    failure = outcome["failure"]
    assert (failure["identity"], failure["stdout"]) == ("property:nothing is lost", "")
    assert failure["stack"]["location"]["function"] == "audit"
    assert failure["property"]["reason"] == "always_false"
    row = rows(outcome)["nothing is lost"]
    assert (row["status"], row["first_failing_seed"]) == ("violation", str(failure["seed"]))
    assert row["trials_true"] == outcome["trials"] - 1

    first, second = failure["timeline"]
    assert {first["thread"], second["thread"]} == {"thread 1", "thread 2"}
    assert 0 < first["time_ns"] < second["time_ns"] < 10**9
    report = replay(hs, failure)
    assert re.search(r"events:\n +[\d.]+ ms  thread \d: adding \[1\]\n", report)
    assert re.search(r"fails the assertion\n +at audit \(program.c:\d+\)\n +> .*\n +called from main", report)


def test_choices_of_a_program_with_one_thread_shrink_and_replay(hs):
    body = """
        unsigned long size = 0, lost = 0;
        for (int i = 0; i < 20; i++) {
            CHOOSE("noise", 5);
            lost += BUGGIFY("drop", i) && i == 7;
        }
        size = CHOOSE("size", 100000);
        CHECK("always", "fits", !lost || size < 4097);
    """
    failure = search(hs, program(hs, body), expect=1)["failure"]
    assert failure["original_len"] > failure["shrunk_len"] == 2
    assert failure["message"].endswith("to 2 choices")
    fault, size = labels(failure)
    assert re.fullmatch(r'the main thread gets the fault "drop" in main at program.c:\d+: message 7', fault)
    assert size.startswith('the main thread chooses 4097 of 100000 for "size" in main')
    assert "chooses 4097" in replay(hs, failure)

    program(hs, body.replace("4097", "100000"))
    assert "NOT reproduced" in replay(hs, failure, "--exact", expect=3)


def test_a_bug_may_need_a_choice_and_a_preemption(hs):
    body = f'if (CHOOSE("mode", 4) != 3) return 0; {TWO_THREADS} audit();'
    failure = search(hs, program(hs, body, RACE), expect=1)["failure"]
    assert "chooses 3 of 4" in labels(failure)[0]
    assert "is preempted" in labels(failure)[1]
    replay(hs, failure)


# One in 8 ** 8 trials gets through by chance.
MAZE = """
    for (int depth = 0; depth < 8; depth++) {
        if (CHOOSE("door", 8) != 1 + depth % 7)
            return 0;
        char id[] = {'0' + depth, 0};
        if (argc > 1)
            CHECK("sometimes", id, 1);
    }
    CHECK("unreachable", "the centre", 0);
"""


def test_the_search_builds_on_trials_that_first_meet_a_sometimes(hs):
    maze = program(hs, MAZE)
    assert search(hs, maze, "marked", expect=1, trials=10000)["failure"]["shrunk_len"] == 8
    search(hs, maze, expect=0, trials=10000)


def test_replay_keeps_the_choices_and_seeks_a_preemption_that_has_moved(hs):
    body = MAZE.replace('CHECK("unreachable", "the centre", 0);', TWO_THREADS + "audit();")
    race = RACE.replace("total++;", "int seen = total; getpid(); total = seen + 1;")
    failure = search(hs, program(hs, body, race), "marked", expect=1, trials=20000)["failure"]
    moved = race.replace("int seen", "for (volatile int i = 0; i < 9; i++) {} int seen")
    program(hs, body.replace("argc > 1", "argc > 9"), moved.replace("getpid", "getuid"))
    assert "it still fails, by other choices" in replay(hs, failure)


def test_a_goal_met_at_the_end_does_not_make_trials_repeat(hs):
    body = 'for (int i = 0; i < 20; i++) CHOOSE("n", 1000); CHECK("sometimes", "done", 1);'
    assert search(hs, program(hs, body), expect=0, trials=1000)["distinct_schedules"] > 900


def test_the_result_does_not_depend_on_the_number_of_jobs(hs):
    maze = program(hs, MAZE)
    one, seven = (hs.outcome("--seed", 5, "--jobs", jobs, "--", maze, "marked", expect=1) for jobs in (1, 7))
    assert one["properties"] == seven["properties"]
    assert labels(one["failure"]) == labels(seven["failure"])


TABLE = """
    SEND("\\"declare\\",\\"id\\":\\"recovery\\",\\"type\\":\\"reachable\\"");
    SEND("\\"declare\\",\\"id\\":\\"skipped\\",\\"type\\":\\"always\\"");
    SEND("\\"declare\\",\\"id\\":\\"optional\\",\\"type\\":\\"always_or_unreachable\\"");
    unsigned long coin = CHOOSE("coin", 2);
    CHECK("sometimes", "heads", coin == 1);
    CHECK("sometimes", "edge", coin == 2);
    SEND("\\"assert\\",\\"id\\":\\"sane\\",\\"type\\":\\"always\\",\\"ok\\":true,\\"count\\":10");
    SEND("\\"work\\",\\"ops\\":3");
"""


def test_a_run_has_a_table_of_properties_which_is_stored(hs):
    outcome = search(hs, program(hs, TABLE), expect=0, trials=100)
    table = rows(outcome)
    assert {name: row["status"] for name, row in table.items()} == {
        "recovery": "unmet",
        "skipped": "unmet",
        "edge": "unmet",
        "optional": "pass",
        "heads": "pass",
        "sane": "pass",
    }
    heads = table["heads"]
    assert 10 < heads["trials_true"] == 100 - heads["trials_false"] < 90
    assert (heads["seeds_false"][0], len(heads["seeds_true"])) == ("1", 3)
    assert (table["sane"]["evals"], outcome["work"]) == (1000, 300)

    run = json.loads(hs.run("results", "--json").stdout.splitlines()[0])
    assert (run["catalog_size"], run["work"]) == (6, 300)
    head, *listed, _ = map(json.loads, hs.run("show", run["id"], "--json").stdout.splitlines())
    assert head["properties"]["guest"]["unmet_ids"] == ["edge", "recovery", "skipped"]
    assert head["properties"]["completion"] == {"kind": "complete"}
    assert (head["properties"]["completion_label"], head["properties"]["trials_claimable"]) == (
        "complete",
        100,
    )
    assert heads["rate"] == {"kind": "not_a_rate", "basis": "TrialsTrue", "k": heads["trials_true"], "n": 100}
    assert listed == [row | {"_kind": "property"} for row in outcome["properties"]]
    report = hs.run("show", run["id"]).stdout
    assert re.search(r"UNMET +sometimes edge: never true, though reached in 100 of 100 .*program.c", report)
    assert re.search(r"UNMET +reachable recovery: never reached", report)
    assert "work: 300 operations" in report


def test_a_search_that_stops_at_a_failure_calls_nothing_unmet(hs):
    outcome = search(hs, program(hs, TABLE + "return coin;"), expect=1)
    assert rows(outcome)["recovery"]["status"] == "unrated"
    assert outcome["property_run"]["completion_label"] == "stopped at first failure"


def test_a_run_that_its_time_ends_says_how_far_it_got(hs):
    outcome = hs.outcome("--trials", 10**9, "--budget-secs", 1, "--", program(hs, TABLE), expect=0)
    whole, trials = outcome["property_run"], outcome["trials"]
    assert whole["completion"] == {
        "kind": "time_or_step_limited",
        "trials_run": trials,
        "trials_budget": 10**9,
    }
    assert whole["completion_label"] == f"time- or step-limited ({trials} of {10**9} trials)"


def test_a_sweep_counts_properties_past_its_failures(hs):
    body = TABLE + 'CHECK("always", "tails", coin == 0);'
    body += 'if (CHOOSE("late", 2)) CHECK("unreachable", "late", 0);'
    outcome = hs.outcome("--sweep", "--seed", 1, "--trials", 200, "--", program(hs, body), expect=1)
    table = rows(outcome)
    tails, late = table["tails"], table["late"]
    assert 40 < tails["trials_false"] == table["heads"]["trials_true"] == 200 - tails["trials_true"] < 160
    assert tails["trials_false"] + late["trials_false"] == outcome["sweep"]["violations"]
    assert (late["status"], table["recovery"]["status"]) == ("violation", "unmet")

    seed = tails["seeds_false"][-1]
    alone = hs.outcome("--sweep", "--seed", seed, "--trials", 1, "--", "./program", expect=1)
    assert alone["failure"]["identity"] == "property:tails"


def line(**fields):
    return "HAIRSPRING_EVENT " + json.dumps(fields)


def run_script(hs, script, expect):
    return search(hs, "sh", "-c", script, expect=expect, trials=3)


FINE = line(v=2, kind="assert", id="a", type="always", ok=True)
FALSE = line(v=2, kind="assert", id="a", type="always", ok=False, vals=[3, -4])
BAD_STREAMS = {
    "cut short": (f"echo '{FINE[:-1]}'", "its JSON is cut short"),
    "misspelt": ("echo 'HAIRSPRING_EVENT {\"v\": NaN}'", "its JSON has a misspelt number or word"),
    "half a line": (f"exec 3>$HAIRSPRING_CHANNEL; printf '{FINE[:30]}' >&3", "event"),
    "not an event": ("echo hello >$HAIRSPRING_CHANNEL", "does not start with HAIRSPRING_EVENT"),
    "long": ("printf 'HAIRSPRING_EVENT {%70000s}\\n' '' >&2", "longer than 65536 bytes"),
    "endless line": ("head -c 40000000 /dev/zero >$HAIRSPRING_CHANNEL", "longer than 65536 bytes"),
    "flood": (f"yes '{FINE}{' ' * 4000}'", "more than 32 MiB of events"),
    "many ids": (
        f"seq 5000 | sed 's/.*/{FINE}/;=' | sed -n 'h;n;G;s/\"a\"\\(.*\\)\\n\\(.*\\)/\"\\2\"\\1/p'",
        "4096",
    ),
    "request in output": (f"echo '{line(v=2, kind='choose', id='a', n=2)}'", "only on HAIRSPRING_CHOICES"),
}


@pytest.mark.parametrize("name", BAD_STREAMS)
def test_a_bad_stream_is_never_a_pass(hs, name):
    script, reason = BAD_STREAMS[name]
    outcome = run_script(hs, script, expect=3)
    (unrated,) = outcome["unrated"]
    assert (unrated["reason"], unrated["count"], outcome["rated"]) == ("degraded", 3, 0)
    assert reason in unrated["example"]


def test_a_degraded_trial_that_fails_still_fails(hs):
    failure = run_script(hs, f"echo HAIRSPRING_EVENT; echo before; printf '%s' '{FALSE}'", expect=1)[
        "failure"
    ]
    assert failure["message"].endswith('always "a" was false [3,-4]')
    assert failure["stdout"] == "before\n"
    assert any("degraded" in note for note in failure["notes"])


def test_one_id_with_two_types_fails(hs):
    other = line(v=2, kind="declare", id="a", type="sometimes")
    failure = run_script(hs, f"echo '{FINE}'; echo '{other}' >&2", expect=1)["failure"]
    assert failure["property"]["reason"] == "catalog_conflict"


def version1(falses):
    witness = {"thread": "t#0", "ord": 1, "vals": [7, 0, 0, 0]} if falses else None
    events = [
        {"kind": "hello", "sdk": "c", "sdk_version": "0.1", "catalog_hash": "0", "signal_handlers": False},
        {"kind": "catalog", "id": "a", "type": "always", "must_hit": True, "msg": "it holds"},
        {
            "kind": "assert",
            "id": "a",
            "hits": 5 + falses,
            "trues": 5,
            "falses": falses,
            "first_false": witness,
        },
        {"kind": "work", "ops": 2},
        {"kind": "end", "reason": "exit", "status": 0, "sites": 1, "evals": 5, "dropped": 0, "threads": 0},
    ]
    return [f"echo '{line(v=1, proc='p1', **event)}' >&2" for event in events]


def test_version_1_reports_at_exit(hs):
    assert rows(run_script(hs, ";".join(version1(0)), expect=0))["a"]["evals"] == 15
    failure = run_script(hs, ";".join(version1(1)), expect=1)["failure"]
    assert failure["message"].endswith('always "a" was false: it holds [7,0,0,0]')
    assert run_script(hs, ";".join(version1(0)[:2]), expect=3)["unrated"][0]["reason"] == "report_missing"


def test_version_1_as_its_sdks_write_it(hs):
    hs.write("version1.c", (REPOSITORY / "tests/guests/events/version1.c").read_bytes())
    command = build(hs, "version1.c", "-g")
    for ending in ("exit", "abort"):
        failure = search(hs, command, ending, expect=1)["failure"]
        assert (failure["identity"], failure["property"]["values"]) == ("property:sum", "[1,0,0,0]")
        assert failure["stderr"] == ""
        hs.run("confirm", "-", "--strict-verify", input=failure["bundle"], expect=1)

    outcome = search(hs, command, "fixed", expect=0, trials=200)
    assert {id: row["status"] for id, row in rows(outcome).items()} == {"sum": "pass", "repair": "unmet"}
    assert (outcome["property_run"]["trials_claimable"], outcome["work"]) == (200, 400)


def test_a_crash_that_loses_the_report_says_nothing_of_its_properties(hs):
    start, rest = ";".join(version1(0)[:2]), ";".join(version1(0)[2:])
    toss = (
        f"exec 3<>$HAIRSPRING_CHOICES; echo '{line(v=2, kind='choose', id='coin', n=2)}' >&3; read coin <&3"
    )

    def sweep(crashes):
        script = f"{start}; {toss}; {crashes} && exit 9; {rest}"
        return hs.outcome("--sweep", "--seeds", "0..20", "--", "sh", "-c", script, expect=1)

    row = rows(sweep("true"))["a"]
    assert (row["status"], row["rate"], row["trials_unreported"]) == ("unrated", {"kind": "unrated"}, 20)

    outcome = sweep("[ $coin = 1 ]")
    row, passes = rows(outcome)["a"], outcome["sweep"]["passes"]
    assert 0 < passes == row["rate"]["n"] == row["trials_rated"] < outcome["sweep"]["rate"]["n"] == 20


def test_a_failure_in_a_degraded_trial_counts_but_not_in_the_rate(hs):
    script = f"echo HAIRSPRING_EVENT; echo '{FALSE}'"
    done = hs.run("test", "--sweep", "--trials", 3, "--output", "json=r", "--", "sh", "-c", script, expect=1)
    row = rows(json.loads((hs.dir / "r").read_text())[0]["outcome"])["a"]
    assert (row["status"], row["trials_false"], row["rate"]) == ("violation", 3, {"kind": "unrated"})
    assert "always a: false in 3 of 3 trials" in done.stdout


def test_perturbing_trials_cannot_show_a_property_unmet(hs):
    never, once = (
        line(v=1, kind="eval", id=id, type="sometimes", ok=id == "once") for id in ("never", "once")
    )
    outcome = run_script(hs, f"echo '{never}'; echo '{once}'", expect=0)
    assert {id: row["status"] for id, row in rows(outcome).items()} == {"never": "unrated", "once": "pass"}
    for counts in (outcome["property_run"], rows(outcome)["never"]):
        assert [counts[f"trials_{kind}"] for kind in ("rated", "perturbing", "claimable")] == [3, 3, 0]


def test_exec_stops_at_a_false_always_and_says_why(hs):
    done = hs.run("exec", "--", "sh", "-c", f"echo '{FALSE}' >$HAIRSPRING_CHANNEL; echo on", expect=1)
    assert (done.stdout, 'always "a" was false' in done.stderr) == ("", True)


@pytest.mark.parametrize(
    ("ending", "identity"),
    [
        ("", None),
        ("exit(2);", None),
        ("abort();", "signal"),
        ('puts("HAIRSPRING_VIOLATION: x");', "violation"),
    ],
)
def test_unrated_withdraws_a_pass_or_an_exit_status_and_nothing_else(hs, ending, identity):
    command = program(hs, r'SEND("\"unrated\",\"msg\":\"no fixture\"");' + ending)
    outcome = search(hs, command, expect=1 if identity else 3, trials=4)
    if identity:
        assert outcome["failure"]["identity"].startswith(identity)
    else:
        assert [(row["reason"], row["example"]) for row in outcome["unrated"]] == [
            ("unsupported", "no fixture")
        ]
