# SPDX-License-Identifier: Apache-2.0
"""Histories inside trials: as events and as a file, under each engine."""

import hermits
import pytest
from agents import over_stdio
from guests import build_main
from harness import NEEDS_ENGINE
from histories import FRESH, FRESH_READ, STALE, STALE_READ, TICKETS, build_queue_example, json_lines

# Two threads each take a ticket, with no lock.
TAKE_TICKETS = r"""
static volatile int last;
static void say(long process, const char *type, int value) {
    dprintf(1, "HAIRSPRING_EVENT {\"v\":2,\"kind\":\"op\","
               "\"process\":%ld,\"type\":\"%s\",\"f\":\"next\",\"value\":%d}\n",
            process, type, value);
}
static void *take(void *process) {
    say((long)process, "invoke", 0);
    int ticket = last + 1;
    last = ticket;
    say((long)process, "ok", ticket);
    return NULL;
}
"""
TWO_THREADS = """
    pthread_t a, b;
    pthread_create(&a, NULL, take, (void *)0);
    pthread_create(&b, NULL, take, (void *)1);
    pthread_join(a, NULL);
    pthread_join(b, NULL);
"""


def as_events(events):
    return json_lines(events).replace('{"', 'HAIRSPRING_EVENT {"v":2,"kind":"op","')


@NEEDS_ENGINE
def test_the_example_finds_a_non_linearizable_queue_from_its_operations_alone(hs):
    build_queue_example(hs)
    failure = hs.outcome("queue", "--seed", 1, expect=1)["failure"]
    assert (failure["kind"], failure["identity"]) == ("history", "history:not-linearizable")
    assert 0 < failure["shrunk_len"] <= 2
    shown = failure["history"]["explanation"]
    (culprit,) = (each for each in shown["operations"] if each["index"] == shown["culprit"])
    assert culprit["f"] == "dequeue" and culprit["result"] not in shown["could_return"]
    assert len(shown["operations"]) < failure["history"]["operation_count"]

    report = hs.run("replay", "--exact", "-", input=failure["bundle"], expect=1).stdout
    assert "<- cannot be placed" in report and "reproduced:" in report
    assert hs.outcome("queue-locked", "--seed", 1, "--trials", 200, expect=0)["rated"] == 200
    with over_stdio(hs) as agent:
        (record,) = agent.call("list_failures")["failures"]
        assert agent.call("get_failure", failure_id=record["id"])["guest"]["history"] == shown


@NEEDS_ENGINE
def test_a_commands_bundle_keeps_its_model_and_needs_consent_for_ones_own(hs):
    hs.write("tickets.c", TICKETS)
    program = build_main(hs, TWO_THREADS, TAKE_TICKETS)
    hs.outcome("--seed", 1, "--trials", 100, "--", program, expect=0)
    failure = hs.outcome("--seed", 1, "--history", "tickets.c", "--", program, expect=1)["failure"]
    assert [each["result"] for each in failure["history"]["explanation"]["operations"]] == ["1", "1"]
    hs.write("found", failure["bundle"])
    hs.run("replay", "found", "--exact", expect=1)

    elsewhere = ["replay", "found", "--db", hs.home / "other.db", "--trials", 20]
    try:
        untrusted = hs.run(*elsewhere, "--", program, expect=0)
        assert (
            "not applied" in untrusted.stderr and "target.history is no longer available" in untrusted.stdout
        )
        hs.run(*elsewhere, "--trust-command", expect=1)
    finally:
        hs.run("shutdown", *elsewhere[2:4])


@pytest.fixture(params=[pytest.param("native", marks=NEEDS_ENGINE), "hermit"])
def trial(hs, request):
    """Runs a script once with a register's history, and returns the outcome."""
    if request.param == "hermit":
        hermits.prepare(hs, "stand-in")
    for name, text in [("fresh", FRESH_READ), ("stale", STALE_READ)]:
        hs.write(f"{name}.edn", text)
    for name, events in [("fresh", FRESH), ("stale", STALE), ("orphan", FRESH[1:])]:
        hs.write(name, as_events(events))

    def run(script, *options, expect):
        options = ["--backend", request.param, "--trials", 1, "--history", "register", *options]
        return hs.outcome(*options, "--", "sh", "-c", script, expect=expect)

    run.engine = request.param
    return run


def unrated(outcome):
    (row,) = outcome["unrated"]
    return f"{row['reason']}: {row['example']}"


def test_operations_as_events(trial):
    trial("cat fresh >>$HAIRSPRING_CHANNEL", expect=0)
    assert trial("cat stale", expect=1)["failure"]["history"]["explanation"]["could_return"] == ["2"]
    trial("cat stale", "--history-consistency", "sequential", expect=0)
    assert trial("cat stale; exit 7", expect=1)["failure"]["identity"] == "exit:7"
    assert unrated(trial("true", expect=3)).startswith("history_unknown: the program sent no operation")
    assert unrated(trial("head -1 fresh | sed s/write/read/", expect=3)).startswith("history_unknown")
    assert unrated(trial("cat orphan", expect=3)).startswith("degraded: the history is malformed: line 1:")

    has_order = trial.engine == "native"
    split = trial("head -1 fresh; tail -n +2 fresh >>$HAIRSPRING_CHANNEL", expect=0 if has_order else 3)
    assert has_order or "lost their order" in unrated(split)


def test_operations_in_a_file(trial):
    file = ["--history-file", "/tmp/h.edn"]
    trial("cat fresh.edn >/tmp/h.edn; cat stale", *file, expect=0)
    assert trial("cat stale.edn >/tmp/h.edn", *file, expect=1)["failure"]["history"]["name"] == "/tmp/h.edn"
    assert "did not write its history" in unrated(trial("true", *file, expect=3))

    # What an earlier run outside Hairspring left in the project is no trial's history.
    if trial.engine == "native":
        assert "did not write" in unrated(trial("true", "--history-file", "fresh.edn", expect=3))
        trial("cat stale.edn >fresh.edn", "--history-file", "fresh.edn", expect=1)
    else:
        assert "a new file in /tmp" in trial("true", "--history-file", "fresh.edn", expect=2)["error"]


@NEEDS_ENGINE
def test_exec_does_not_pass_an_invalid_history(hs):
    done = hs.run("exec", "--history", "register", "--", "cat", hs.write("stale", as_events(STALE)), expect=1)
    assert "<- cannot be placed" in done.stderr


def test_bad_keys_are_refused(hs):
    for keys, wanted in [
        ('history = "queu"', "hairspring.toml:4: target 't': 'history': the model must be"),
        ('history_file = "h"', "hairspring.toml:4: target 't': 'history_file' needs 'history'"),
        ('history = "set"\nhistory_consistency = "causal"', "must be linearizable or sequential"),
        ('history = "register"\nhistory_initial = "{"', "the initial value"),
    ]:
        hs.write("hairspring.toml", f'[target.t]\nkind = "process"\ncommand = ["true"]\n{keys}\n')
        done = hs.run("test", expect=2)
        assert wanted in done.stdout + done.stderr
