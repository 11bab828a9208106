# SPDX-License-Identifier: Apache-2.0
"""Where `replay` takes a bundle from, and what it lets a bundle do."""

import hashlib
import json
import re
import shlex
from pathlib import Path

import pytest
from ctl_support import Terminal, bundle_path, counter, listed
from harness import NEEDS_ENGINE, make_folder


def test_a_bundle_comes_from_a_file_a_hash_or_a_log(hs, new_project):
    log = hs.run("test", "pubsub-buggy", expect=1).stdout
    (record,) = listed(hs, "failures")
    text = hs.run("replay", bundle_path(log), expect=1).stdout
    assert "steps (8):" in text
    assert text.splitlines()[-1].startswith("reproduced: ")
    assert hs.run("replay", record["bundle_hash"][:8], expect=1).stdout == text

    elsewhere = new_project()
    assert elsewhere.run("replay", "-", input=log, expect=1).stdout == text
    assert record["bundle_hash"] in elsewhere.run("replay", record["bundle_hash"], expect=2).stderr


def test_a_bundle_outside_its_project_asks_for_the_config(hs, new_project):
    hs.write("hairspring.toml", '[target.mine]\nkind = "sim"\nsim = "lock-lease"\n')
    log = hs.run("test", expect=1).stdout
    refusal = new_project().run("replay", "-", input=log, expect=2).stderr
    assert "needs the hairspring.toml of its project" in refusal
    assert "unknown target 'mine'" in refusal


def test_a_replay_goes_green_after_the_fix(hs):
    hs.write("m.c", counter())
    path = bundle_path(hs.run("test", "m.c", expect=1).stdout)
    assert "  sim: m.c\n" in hs.run("replay", path, expect=1).stderr
    hs.write("m.c", counter(step="*count = (*count + 1) % 3"))
    assert hs.run("replay", path, "--trials", 50).stdout.splitlines()[-1].startswith("NOT reproduced: ")


def test_a_replay_that_finds_a_new_trace_writes_its_bundle(hs):
    hs.write("m.c", counter())
    path = bundle_path(hs.run("test", "m.c", expect=1).stdout)
    assert "bundle written" not in hs.run("replay", path, expect=1).stdout

    hs.write("m.c", counter(holds="count < 5"))
    report = hs.run("replay", path, "--bundle-dir", "new", expect=1).stdout
    assert report.splitlines()[-1].startswith("reproduced: it still fails")
    assert bundle_path(report).startswith("new/m-")
    _, *hint = shlex.split(re.search("replay it with: (.*)", report)[1])
    again = hs.run(*hint, "--exact", expect=1).stdout
    assert "steps (5):" in again
    assert hs.run("replay", "-", "--trust-command", input=report, expect=1).stdout == again


def test_a_replay_in_json(hs):
    hs.write("m.c", counter())
    path = bundle_path(hs.run("test", "m.c", expect=1).stdout)

    def replay(expect):
        row = json.loads(hs.run("replay", path, "--format", "json", expect=expect).stdout)
        assert row["target"] == "m"
        return row["outcome"]

    assert replay(expect=1)["reproduced"]
    hs.write("m.c", counter(holds="count < 5"))
    moved = replay(expect=1)
    assert (moved["reproduced"], moved["same_failure"], moved["failure"]["shrunk_len"]) == (False, True, 5)
    hs.write("m.c", "not C")
    assert "does not compile" in replay(expect=2)["error"]


@pytest.fixture
def stranger(hs, new_project):
    """Has the model and a bundle that its own store did not write, which asks to read a further folder."""
    secrets = make_folder(hs.root / "secrets")
    other = new_project()
    for project in hs, other:
        project.write("m.c", counter())
    log = hs.run("test", "m.c", "--path", secrets, expect=1).stdout
    other.write("bug", (hs.dir / bundle_path(log)).read_text())
    return other


def test_a_strangers_bundle_is_shown_and_not_run(stranger):
    for _ in range(2):  # seeing a bundle does not make it trusted
        done = stranger.run("replay", "bug", input="y\n", expect=2)
        assert "  sim: m.c\n" in done.stderr
        assert "  paths: " in done.stderr
        assert "--trust-command" in done.stderr
        assert done.stdout == ""
        assert "/secrets" in stranger.run("replay", "bug", "--trust-command", expect=1).stderr


@pytest.mark.parametrize(
    ("answer", "code"), [("y\n", 1), ("YES\n", 1), ("\n", 2), ("yawn\n", 2), ("\x04", 2)]
)
def test_a_terminal_is_asked(stranger, answer, code):
    terminal = Terminal(stranger, "replay", "bug")
    terminal.expect("[y/N]")
    assert "m.c" in terminal.seen
    terminal.type(answer)
    assert terminal.finish() == code


def test_giving_the_model_again_applies_none_of_the_bundles_paths(stranger):
    stranger.write("mine.c", counter())
    done = stranger.run("replay", "bug", "--", "mine.c", expect=1)
    assert "not applied" in done.stderr
    assert "/secrets" in done.stderr
    assert "only a .c or .so file" in stranger.run("replay", "bug", "--", "true", expect=2).stderr


def recorded_command(hs, **keys):
    """Writes the bundle of an ad hoc command, as anyone could."""
    header = "hairspring-bundle v2"
    params = [f"param.adhoc.{key}={json.dumps(value)}" for key, value in (keys | {"kind": "process"}).items()]
    lines = ["seed=1", "build=0.2.0", "format=1", "target=t", "backend=native", *sorted(params), "path="]
    body = "".join(f"{line}\n" for line in lines)
    digest = hashlib.sha256(f"{header}\n{body}".encode()).hexdigest()
    hs.write("bug", f"{header}\nsum={len(lines)}:{digest[:16]}\n{body}")


def test_all_that_a_strangers_command_asks_for_is_shown_as_it_is(hs):
    recorded_command(hs, command=["echo", "a b", "\x1b[2J\n"], cwd="sub", paths=["data"], env_names=["TOKEN"])
    shown = hs.run("replay", "bug", expect=2, env={"TOKEN": "hunter2"}).stderr.splitlines()
    assert shown[1] == r"  command: echo 'a b' $'\033[2J\n'"
    assert sorted(shown[2:-1]) == ["  cwd: sub", "  paths: data", "  variables: TOKEN"]
    assert "nothing was run" in shown[-1]


def test_a_given_command_gets_a_strangers_variable_only_on_request(hs):
    recorded_command(hs, command=["false"], env_names=["TOKEN"])
    for options, withheld in [([], True), (["--env", "TOKEN"], False), (["--trust-command"], False)]:
        done = hs.run(
            "replay", "bug", "--trials", 20, *options, "--", "true", expect=None, env={"TOKEN": "hunter2"}
        )
        assert done.stdout.startswith("hairspring: replaying t ")
        assert ("had the variable TOKEN and this one does not" in done.stderr) == withheld


@NEEDS_ENGINE
def test_a_programs_bundle_records_the_container_and_the_environment(hs):
    marks = {"/.dockerenv": "docker", "/run/.containerenv": "podman"}
    container = next((name for mark, name in marks.items() if Path(mark).exists()), "none")
    log = hs.run("test", "--backend", "native", "--", "false", expect=1, env={"TZ": "UTC"}).stdout
    assert f"param.host.container={container}\n" in log
    report = hs.run("replay", bundle_path(log), expect=1, env={"TZ": "CET"}).stdout
    assert "warning: environment differs: env.guest.allowlisted.sha256 has changed" in report


@NEEDS_ENGINE
def test_a_bundle_too_large_to_read_back_is_not_written(hs):
    words = ["\x01" * 120_000] * 6  # six bytes each, as JSON
    done = hs.run("test", "--backend", "native", "--", "false", *words, expect=1)
    assert "too large for a bundle" in done.stdout
    assert not (hs.dir / ".hairspring").exists()
