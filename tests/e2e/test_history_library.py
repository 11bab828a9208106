# SPDX-License-Identifier: Apache-2.0
"""The programs in docs/history-api.md, against the installed header and library."""

import json
import re
import subprocess

import pytest
from harness import PREFIX, REPOSITORY, give_to_user
from histories import edn_lines, in_turn

PAGE = (REPOSITORY / "docs/history-api.md").read_text()
PROGRAM, STACK, SIM_MODEL = re.findall(r"```c\n(.*?)```", PAGE, re.DOTALL)


def flags(*wanted):
    (described,) = PREFIX.rglob("hairspring-history.pc")
    asked = ["pkg-config", *wanted, described]
    return subprocess.run(asked, check=True, capture_output=True, text=True).stdout.split()


def build(hs, output, *command):
    subprocess.run([*command, "-Wall", "-Werror", "-o", output], cwd=hs.dir, check=True)
    return give_to_user(hs.dir / output)


@pytest.mark.parametrize(
    ("compiler", "source"), [("cc -std=c99 -pedantic", "stale.c"), ("c++ -std=c++20", "stale.cc")]
)
def test_a_program_links_the_library(hs, compiler, source):
    hs.write(source, PROGRAM)
    program = build(hs, "stale", *compiler.split(), source, *flags("--cflags", "--libs"))
    said = hs.run(program=program, expect=1).stdout
    assert f"./stale\n{said}```" in PAGE


def test_the_stack_model(hs):
    hs.write("stack.c", STACK)
    for top in (1, 2):
        hs.write(
            f"{top}.edn", edn_lines(in_turn((0, "push", 1, 1), (0, "push", 2, 2), (1, "pop", None, top)))
        )
    done = hs.run("history", "1.edn", "2.edn", "--model", "stack.c", "--format", "json", expect=1)
    wrong, right = json.loads(done.stdout)
    assert right["verdict"] == "valid"
    assert wrong["explanation"]["could_return"] == ["2"]
    assert len(wrong["explanation"]["operations"]) == 3


def test_a_sim_model_calls_the_checkers_and_links_nothing(hs):
    hs.write("replica.c", SIM_MODEL)
    hs.write("primary.c", SIM_MODEL.replace(": self->replica;", ": self->primary;"))
    build(hs, "replica.so", "cc", "-shared", "-fPIC", "replica.c", *flags("--cflags"))
    for model in ("replica.c", "./replica.so"):
        failure = hs.outcome(model, "--seed", 1, expect=1)["failure"]
        assert failure["identity"] == "property:reads are linearizable"
        assert failure["shrunk_len"] == 2
    hs.outcome("primary.c", "--seed", 1, "--trials", 200, expect=0)
