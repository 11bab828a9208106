# SPDX-License-Identifier: Apache-2.0
"""Every row of docs/support.md is true."""

import errno
import re

from guests import build_main
from harness import NEEDS_ENGINE, REPOSITORY
from workloads import WORKLOADS

pytestmark = NEEDS_ENGINE


def table(heading):
    section = (REPOSITORY / "docs/support.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("| ")][1:]
    assert rows
    return rows


def quoted(cell):
    return re.findall("`(.*?)`", cell)


def chooser(hs, statements):
    """A program that runs the statement which its argument numbers, and exits with errno."""
    cases = "".join(f"case {number}: {text}; break;" for number, text in enumerate(statements))
    return build_main(hs, f"switch (atoi(argv[1])) {{ {cases} }} return errno;", above="#include <errno.h>")


def test_the_software_is_what_the_workloads_run():
    assert sorted(name for _, names, _ in table("Software") for name in quoted(names)) == sorted(WORKLOADS)


def test_what_is_unsupported_is_named(hs):
    rows = table("Unsupported")
    program = chooser(hs, [quoted(example)[0] for _, example, _ in rows])
    for number, (words, _, _) in enumerate(rows):
        assert f"does not support {words}" in hs.run("exec", "--", program, number, expect=3).stderr


def test_what_is_refused_gives_its_error_and_a_note(hs):
    errors = {call: quoted(error)[0] for _, calls, error in table("Refused") for call in quoted(calls)}
    listed = (REPOSITORY / "backends/process/native/kernel/calls.def").read_text()
    assert set(errors) == set(re.findall(r"^REFUSED\(\d+, (\w+)", listed, re.MULTILINE))

    program = chooser(hs, [f"syscall(SYS_{call}, 0, 0, 0, 0, 0, 0)" for call in errors])
    for number, (call, error) in enumerate(errors.items()):
        failure = hs.outcome("--", program, number, expect=1)["failure"]
        assert failure["identity"] == f"exit:{getattr(errno, error)}"
        assert f"refused the system call {call};" in failure["notes"][-1]
