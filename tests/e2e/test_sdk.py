# SPDX-License-Identifier: Apache-2.0
"""The examples of docs/sdks.md, from installing the SDK to the reports."""

import json
from xml.etree import ElementTree

import pytest
import sdks
from harness import NEEDS_ENGINE, REPOSITORY, SANITIZED
from workloads import need

EXAMPLES = {
    "c": "orders.c",
    "go": "orders.go",
    "rust": "orders.rs",
    "python": "orders.py",
    "java": "Orders.java",
    "dotnet": "Orders.cs",
}
MESSAGE = "each order is shipped once"
TRIALS = 12


def set_up_example(hs, clone, language):
    """Makes the targets "orders" and "fixed", and returns the line of the assertion that can fail."""
    source = (REPOSITORY / "docs/examples/orders" / EXAMPLES[language]).read_text()
    command = sdks.build(clone, language, hs.dir, source)
    need(hs, *["java"] * (language == "java"))
    hs.run(*command[1:], program=command[0])
    target = '[target.{}]\nkind = "process"\ncommand = {}\nbudget = {{ {} }}\n'
    orders = target.format("orders", json.dumps(command), "wall_secs = 400")
    fixed = target.format("fixed", json.dumps([*command, "fixed"]), f"wall_secs = 400, max_trials = {TRIALS}")
    hs.write("hairspring.toml", orders + fixed)
    mark = "once.Check" if language == "go" else MESSAGE
    (line,) = (number for number, text in enumerate(source.splitlines(), 1) if mark in text)
    return line


def find(hs, file, line):
    files = ["--output", "junit=r.xml", "--output", "sarif=r.sarif"]
    failure = hs.outcome("orders", "--seed", 1, *files, expect=1, timeout=None)["failure"]
    assert failure["identity"] == "property:once"
    batch, fault = (step["label"] for step in failure["steps"])
    assert "chooses 1 of 3" in batch and 'the fault "reply lost"' in fault

    (case,) = ElementTree.parse(hs.dir / "r.xml").getroot()
    assert (case.get("file"), case.get("line")) == (file, str(line))
    assert MESSAGE in case.find("failure").get("message")
    (result,) = json.loads((hs.dir / "r.sarif").read_text())["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == (file, line)
    return failure


def measure(hs):
    # About one trial in nine fails, and which ones do moves with the engine's strategy.
    for first in range(TRIALS, 10 * TRIALS, TRIALS):
        outcome = hs.outcome(
            "orders", "--sweep", "--seed", first, "--trials", TRIALS, expect=None, timeout=None
        )
        if outcome["status"] != "passed":
            break
    rate = outcome["sweep"]["rate"]
    assert 0 < rate["k"] < rate["n"] == TRIALS
    assert outcome["sweep"]["reruns_repeated"] == outcome["sweep"]["reruns"] > 0


def confirm(hs, failure):
    options = ["--json", "--control", "fixed", "--reruns", 1, "--wall-secs", 400]
    confirmation = json.loads(
        hs.run("confirm", "-", *options, input=failure["bundle"], expect=1, timeout=None).stdout
    )
    assert {check["kind"]: check["status"] for check in confirmation["checks"]} == dict.fromkeys(
        ["same_seed_rerun", "bundle_replay", "fixed_control"], "pass"
    )


@NEEDS_ENGINE
@pytest.mark.parametrize("language", [sdks.case(language) for language in EXAMPLES])
def test_a_bug_is_found_measured_and_confirmed(hs, clone, language):
    if SANITIZED and language != "c":
        pytest.skip("every SDK takes the same path through Hairspring, and C is quickest")
    line = set_up_example(hs, clone, language)
    failure = find(hs, sdks.SOURCES[language], line)
    measure(hs)
    confirm(hs, failure)


@pytest.mark.parametrize("language", [sdks.case("rust")])
def test_the_sim_trait_builds_into_a_target(hs, clone, language):
    source = (clone.sdk / "rust/examples/bank.rs").read_text()

    def outcome(old, new, expect):
        assert old in source
        hs.write("src/lib.rs", source.replace(old, new))
        sdks.cargo_build(clone, hs.dir, '[lib]\ncrate-type = ["cdylib"]\n')
        return hs.outcome("target/debug/liborders.so", "--seed", 1, expect=expect)

    failure = outcome("", "", expect=1)["failure"]
    assert "the account is never overdrawn" in failure["message"]
    assert sorted(step["label"] for step in failure["steps"]) == ["Check(0)", "Check(1)", "Pay(0)", "Pay(1)"]
    assert failure["steps"][-1]["state"] == "balance -20"
    hs.run("replay", "-", input=failure["bundle"], expect=1)

    pay = "bank.balance -= PAYMENT;"
    assert outcome(pay, f"if bank.balance >= PAYMENT {{ {pay} }}", expect=0)["status"] == "passed"
    assert len(outcome(pay, "if clerk == 1 { panic!() }", expect=1)["failure"]["steps"]) == 2
