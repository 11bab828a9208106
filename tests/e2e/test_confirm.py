# SPDX-License-Identifier: Apache-2.0
"""`confirm`: each check on each backend, the state that follows from them, and what is stored."""

import json

import hermits
import pytest
from ctl_support import bundle_path, counter, listed
from daemons import connect, start
from guests import build, build_race
from harness import NEEDS_ENGINE

ALL = ["same_seed_rerun", "bundle_replay", "fixed_control", "strict_verify"]
RANDOM = "(getrandom(&noise, sizeof noise, 0), noise)"


def find(hs, *target):
    """The id of the failure."""
    hs.run("test", "--seed", 1, *target, expect=1)
    return listed(hs, "failures")[0]["id"]


def confirm(hs, *args, expect):
    """The finding, and the status of each check."""
    confirmation = json.loads(hs.run("confirm", "--json", *args, expect=expect).stdout)
    return confirmation["finding"], {check["kind"]: check["status"] for check in confirmation["checks"]}


def stored(hs, failure):
    return listed(hs, "show", failure)[0]["confirmation"]


def prepare_sim(hs):
    return ["pubsub-buggy"], "pubsub-atomic"


def prepare_native(hs):
    program = build_race(hs, "lost_update.c", "-g")
    hs.write("mended.c", (hs.dir / "lost_update.c").read_text().replace("if (fixed)", "if (!fixed)"))
    return ["--", program], build(hs, "mended.c", "-g")


def prepare_hermit(hs):
    hermits.prepare(hs, "stand-in")
    verdict = json.dumps({"verdict": "matched", "verified": True, "bitwise_parity": True})
    script = f"echo '{verdict}' >${{STAND_IN_VERIFY:-/dev/null}}; exit 3"
    mended = hermits.target_text("true", "budget.max_trials = 8").replace("target.t", "target.mended")
    hs.write("hairspring.toml", hermits.target_text(script) + mended)
    return ["t"], "mended"


@pytest.mark.parametrize(
    "prepare", [prepare_sim, pytest.param(prepare_native, marks=NEEDS_ENGINE), prepare_hermit]
)
def test_a_failure_is_verified_against_its_fix(hs, prepare):
    target, mended = prepare(hs)
    failure = find(hs, *target)
    assert listed(hs, "failures")[0]["finding"] == {
        "status": "candidate",
        "checks": 0,
        "environment_pinned": prepare is not prepare_sim,
    }
    assert confirm(hs, failure, "--control", mended, "--strict-verify", expect=1) == (
        "verified",
        dict.fromkeys(ALL, "pass"),
    )
    assert [check["kind"] for check in stored(hs, failure)["checks"]] == ALL
    assert "\nverified: " in hs.run("show", failure).stdout

    finding, checks = confirm(hs, failure, "--control", target[-1], "--reruns", 1, expect=3)
    assert (finding, checks["fixed_control"]) == ("control_failed", "fail")
    after = listed(hs, "failures")[0]["finding"]
    assert (after["status"], after["checks"]) == ("control_failed", 7)


def test_a_control_that_only_dodges_the_recorded_choices_fails(hs):
    hs.write("m.c", counter())
    hs.write("later.c", counter(holds="count < 5"))
    text = hs.run("confirm", find(hs, "m.c"), "--control", "later.c", expect=3).stdout
    assert "it fails too" in text and text.splitlines()[-1].startswith("control_failed: ")


def test_a_miss_after_a_change_refutes_nothing(hs):
    hs.write("m.c", counter())
    failure = find(hs, "m.c")
    hs.write("m.c", counter(holds="true"))
    assert confirm(hs, failure, expect=3) == ("candidate", dict.fromkeys(ALL[:2], "inconclusive"))


def test_a_miss_with_no_change_is_not_reproducible(hs):
    hs.write("flag", "")
    hs.write("m.c", counter(holds='count < 3 || !fopen("flag", "r")'))
    failure = find(hs, "m.c")
    (hs.dir / "flag").unlink()
    assert confirm(hs, failure, expect=0) == ("not_reproducible", dict.fromkeys(ALL[:2], "fail"))


def test_reruns_that_differ_in_output_are_not_reproducible(hs):
    hs.write("m.c", counter(step=f'uint64_t noise; ++*count; printf("%lu\\n", {RANDOM})'))
    text = hs.run("confirm", find(hs, "m.c"), expect=0).stdout
    assert "differ in their output" in text and "\nnot_reproducible: " in text


def test_strict_verification_sees_what_reruns_do_not(hs):
    hs.write("m.c", counter(holds="count % 4 < 3", step=f"uint64_t noise; *count += 1 + 4 * {RANDOM}"))
    finding, checks = confirm(hs, find(hs, "m.c"), "--strict-verify", expect=1)
    assert (finding, checks["strict_verify"]) == ("confirmed", "fail")


@pytest.mark.parametrize(
    ("verdict", "status"),
    [
        ('{"verdict": "matched", "verified": true}', "fail"),
        ('{"verdict": "diverged"}', "fail"),
        ("", "inconclusive"),
    ],
)
def test_only_hermits_bitwise_match_verifies(hs, verdict, status):
    hermits.prepare(hs, "stand-in")
    flags = "*--verify\\ --verify-allow=both\\ --verify-strict*"
    hermits.define(hs, f"case $STAND_IN_FLAGS in {flags}) echo '{verdict}' >$STAND_IN_VERIFY;; esac; exit 3")
    finding, checks = confirm(hs, find(hs, "t"), "--strict-verify", expect=1)
    assert (finding, checks["strict_verify"]) == ("confirmed", status)


def test_another_loader_must_be_allowed(hs):
    hermits.prepare(hs, "stand-in")
    hermits.define(hs, "exit 3")
    bundle = hermits.rust_bundle(hs, 1, {"host.loader.libc.sha256": "0" * 64})
    assert confirm(hs, bundle, expect=3)[0] == "rerun_repeated"
    assert confirm(hs, bundle, "--allow-environment-change", expect=1)[0] == "confirmed"


def test_a_confirmation_that_time_cuts_short_does_not_replace_a_whole_one(hs):
    step = '++*count; while (fopen("flag", "r")) usleep(100000)'
    hs.write("m.c", "#include <unistd.h>\n" + counter(step=step))
    failure = find(hs, "m.c")
    hs.run("confirm", failure, expect=1)
    hs.write("flag", "")
    finding, checks = confirm(hs, failure, "--wall-secs", 1, expect=3)
    assert (finding, list(checks.values())) == ("candidate", ["inconclusive", "skipped"])
    kept = stored(hs, failure)
    assert (kept["finding"], len(kept["checks"])) == ("confirmed", 4)


def test_a_bundle_is_checked_but_nothing_is_stored(hs, new_project):
    hs.write("m.c", counter())
    bundle = hs.dir / bundle_path(hs.run("test", "m.c", expect=1).stdout)
    assert confirm(hs, bundle, expect=1)[0] == "confirmed"
    assert listed(hs, "failures")[0]["finding"]["checks"] == 0

    other = new_project()
    other.write("m.c", counter())
    copy = other.write("bug.hairspring", bundle.read_text())
    assert "--trust-command" in other.run("confirm", copy, expect=2).stderr
    assert confirm(other, copy, "--trust-command", expect=1)[0] == "confirmed"


def test_each_failure_of_a_sweep_is_confirmed(hs):
    hermits.prepare(hs, "stand-in")
    hermits.define(hs, "exit $((HAIRSPRING_SEED % 3))")
    done = hs.run("test", "--sweep", "--seeds", "0..6", "--confirm", "--format", "json", expect=1)
    (row,) = json.loads(done.stdout)
    findings = {record["id"]: record["finding"]["status"] for record in listed(hs, "failures")}
    assert list(findings.values()) == ["confirmed"] * 2
    assert {each["failure_id"]: each["finding"] for each in row["confirmations"]} == findings
    again = json.loads(hs.run("confirm", row["run_id"], "--json", "--reruns", 2, expect=1).stdout)
    assert [each["checks"][0]["counts"]["passed"] for each in again] == [2, 2]


def test_what_cannot_be_checked_is_an_error_and_stores_nothing(hs):
    failure = find(hs, "pubsub-buggy")
    hs.write("broken.c", "int <")
    assert "the control: " in hs.run("confirm", failure, "--control", "broken.c", expect=2).stderr
    assert "--control: " in hs.run("confirm", failure, "--control", "absent", expect=2).stderr
    assert stored(hs, failure)["checks"] == []
    assert "there is no failure" in hs.run("confirm", "fail_0", expect=2).stderr
    hs.run("test", "pubsub-atomic")
    assert "no failure to confirm" in hs.run("confirm", listed(hs, "results")[0]["id"], expect=2).stderr


def test_a_caller_without_the_adhoc_right_confirms_by_id_alone(hs):
    with connect(start(hs)["socket"]) as client:
        client.call("hello", protocol=1, drop_adhoc=True)
        run = client.call("runs.start", target="pubsub-buggy", mode="sweep", seed=2**63)["run"]
        assert [
            row["seq"] for row in client.call("trials.list", run=run["id"], seed=2**63 + 7)["trials"]
        ] == [7]
        assert client.call("trials.list", run=run["id"], seed=7)["trials"] == []
        (failure,) = (record["id"] for record in client.call("failures.list", status="candidate")["failures"])
        assert client.refusal("failures.confirm", id=failure, control_definition={})[0] == "forbidden"
        assert "not of lock-lease" in client.refusal("failures.confirm", id=failure, target="lock-lease")[1]

        for _ in range(67):
            last = client.call("failures.confirm", id=failure, reruns=1, strict_verify=True)["outcome"]
        kept = client.call("failures.checks", id=failure)
        assert (kept["finding"], len(kept["checks"]), kept["checks"][-3:]) == (
            "verified",
            198,
            last["checks"],
        )
        assert client.call("failures.list", status="candidate")["failures"] == []
        assert len(client.call("failures.list", status="verified")["failures"]) == 1
