# SPDX-License-Identifier: Apache-2.0
"""Help, usage errors, `init` and `targets`: the commands that need no daemon."""

import re
import shlex
import tomllib

import pytest
from harness import PREFIX, REPOSITORY, command_names


def test_the_link_has_the_same_version(hs):
    version = hs.run("--version", program=PREFIX / "bin/hairspring").stdout
    assert re.fullmatch(r"hairspring \d+\.\d+\.\d+ \(.+\)\n", version)
    assert hs.run("results", "-V").stdout == version


def test_every_command_has_help_whose_examples_parse_and_whose_options_are_in_the_manual(hs):
    manual = (REPOSITORY / "docs/commands.md").read_text()
    names = command_names(hs)
    assert {"test", "bundle export", "shutdown"} <= set(names)
    for name in names:
        text = hs.run(*name.split(), "--help").stdout
        assert hs.run("help", *name.split()).stdout == text
        assert f"`{name}" in manual
        for option in re.findall(r"^  (?:-\w,|   ) (--[a-z-]+)", text, re.M):
            assert option in manual or option == "--output"
        examples = text.split("Examples:\n")[1].splitlines()
        assert examples
        for example in examples:
            assert hs.run("--help", *shlex.split(example, comments=True)[1:]).stdout == text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "no command given"),
        ("tset", "did you mean 'test'?"),
        ("bundle", "needs a second word"),
        ("bundle exprot x", "did you mean 'bundle export'?"),
        ("bundle export 12345678", "needs --output"),
        ("test --sede 1", "did you mean '--seed'?"),
        ("test -seed 1", "did you mean '--seed'?"),
        ("results --seed 1", "'results' has no option '--seed'"),
        ("--seed 1 test", "follow its name"),
        ("test --seed", "--seed needs a value"),
        ("test --seed --detach", "--seed needs a value"),
        ("test --seed -1", "whole number"),
        ("test --seed=18446744073709551616", "whole number"),
        ("test -j0", "from 1 to 1024"),
        ("test --format xml", "junit or sarif"),
        ("test --detach=yes", "takes no value"),
        ("test", "no target to test"),
        ("test --", "no command follows"),
        ("test lock-lease -- true", "not both"),
        ("test python3 flaky.py", "`hairspringctl targets` lists them, and a program goes after --"),
        ("test build/a&b", "`hairspringctl test -- 'build/a&b'`"),
        ("test lock-lease pubsub-bugy", "did you mean 'pubsub-buggy'?"),
        ("test ./program", "hairspringctl test -- ./program"),
        ("test missing.c", "missing.c: No such file"),
        ("test --env UNSET -- true", "UNSET is not set"),
        ("test --path nowhere -- true", "--path: nowhere: No such file"),
        ("test --memory-max lots -- true", "memory_max"),
        ("test --cpus half -- true", "'half' is not a number"),
        ("test lock-lease --config nowhere.toml", "nowhere.toml"),
        ("--config nowhere.toml test -- true", "nowhere.toml"),
        ("test lock-lease --system --cpus 1", "the system service defines"),
        ("status --system --db x.db", "give only one"),
        ("exec true", "unexpected argument 'true'"),
        ("exec", "no command to run"),
        ("replay", "BUNDLE is missing"),
        ("replay nowhere", "nowhere: No such file"),
        ("replay -", "standard input"),
        ("show 7", "not an id"),
        ("doctor lock-lease --process-backend", "take no target"),
        ("doctor lock-lease --seeds 1001", "from 1 to 1000"),
    ],
)
def test_a_mistake_is_explained_before_anything_starts(hs, line, message):
    done = hs.run(*line.split(), expect=2)
    assert done.stderr.startswith("error: ")
    assert message in done.stderr
    assert done.stdout == ""
    assert not hs.state.exists()


def test_init_writes_a_starter_and_never_overwrites(hs):
    hs.run("init")
    assert f"\n{'lock-lease-demo':24} {'sim':8} A client" in hs.run("targets").stdout
    hs.write("hairspring.toml", "# mine\n")
    assert "already exists" in hs.run("init", "--", "true", expect=2).stderr
    assert (hs.dir / "hairspring.toml").read_text() == "# mine\n"


def test_init_quotes_any_command(hs):
    command = ["./my dir/q.test", "", 'a"b', "c\\d", "line\nbreak", "\x7f\x1b\t", "é %s #", "--config"]
    hs.run("--config", "other.toml", "init", "--", *command)
    written = tomllib.loads((hs.dir / "other.toml").read_text())
    assert written == {"target": {"q.test": {"kind": "process", "command": command}}}
    assert f"{'q.test':24} process\n" in hs.run("targets", "--config=other.toml").stdout


def test_init_makes_a_wasm_target_of_a_module(hs):
    hs.run("init", "--", "my dir/m.wat", "-x")
    written = tomllib.loads((hs.dir / "hairspring.toml").read_text())
    assert written == {"target": {"m": {"kind": "wasm", "module": "my dir/m.wat", "args": ["-x"]}}}
    hs.run("targets")


def test_the_keys_that_init_suggests_are_valid(hs):
    hs.run("init", "--", "true")
    path = hs.dir / "hairspring.toml"
    text, count = re.subn(r"^# ([\w.]+ = )", r"\1", path.read_text(), flags=re.M)
    assert count >= 3
    path.write_text(text)
    hs.run("targets")


def test_a_description_cannot_steer_the_terminal(hs):
    hs.write("hairspring.toml", '[target.a]\nkind = "sim"\nsim = "x"\ndescription = "\\u001b[2J\\nb"\n')
    assert hs.run("targets").stdout.splitlines()[0].endswith("  [2J b")


def test_a_program_named_as_a_target_is_pointed_to_its_place(hs):
    hs.write("queue_test", "#!/bin/sh\n").chmod(0o755)
    assert "`hairspringctl test -- ./queue_test`" in hs.run("test", "queue_test", expect=2).stderr
