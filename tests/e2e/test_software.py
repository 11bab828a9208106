# SPDX-License-Identifier: Apache-2.0
"""The quickest cases of tests/software, and the warning about compilers."""

import pytest
from guests import build
from harness import NEEDS_ENGINE, NEEDS_PLAIN_ENGINE
from recipes import follow
from workloads import check

pytestmark = NEEDS_ENGINE


@pytest.mark.parametrize("name", [pytest.param("asan", marks=NEEDS_PLAIN_ENGINE), "ubsan", "make"])
def test_workload(hs, name):
    check(hs, name, seeds=2)


@pytest.mark.parametrize("name", ["go", "cargo"])
def test_recipe(hs, name):
    follow(hs, name)


FREED = """
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
static int *_Atomic shared;
static void *drop(void *unused) { free(atomic_exchange(&shared, NULL)); return unused; }
int main(void) {
    pthread_t other;
    shared = calloc(1, sizeof *shared);
    pthread_create(&other, NULL, drop, NULL);
    volatile int *copy = shared;
    if (copy)
        (void)*copy;
    return pthread_join(other, NULL);
}
"""


@NEEDS_PLAIN_ENGINE
def test_the_report_shows_what_a_sanitizer_found(hs):
    hs.write("freed.c", FREED)
    program = build(hs, "freed.c", "-g", "-fsanitize=address")
    report = hs.run("test", "--seed", 1, "--", program, expect=1, env={"ASAN_OPTIONS": None}).stdout
    assert "  steps (1):" in report
    assert "SUMMARY: AddressSanitizer: heap-use-after-free" in report


def warnings(hs, *arguments, expect):
    return [text for text in hs.outcome(*arguments, expect=expect)["warnings"] if "compiling" in text]


def test_a_script_that_compiles_is_told_so(hs):
    hs.write("empty.c", "")
    (warning,) = warnings(hs, "--trials", 1, "--", "sh", "-c", "cc -E empty.c", expect=0)
    assert "a C or C++ compiler" in warning
    assert not warnings(hs, "--trials", 1, "--", "sh", "-c", "cc --version", expect=0)


def test_each_build_tool_has_its_mend_however_the_trial_ends(hs):
    for tool, body, expect, mend in [
        ("go test ./...", "while :; do :; done", 3, "go test -c"),
        ("cargo test", "exit 101", 1, "cargo test --no-run"),
        ("mvnw verify", "exit 0", 0, "mvn test-compile"),
        ("java Main.java", "exit 0", 0, "run javac first"),
        ("java Main", "exit 0", 0, None),
        ("clang-format test", "exit 0", 0, None),
    ]:
        command = f"./{tool}".split()
        hs.write(command[0], f"#!/bin/sh\n{body}\n").chmod(0o755)
        found = warnings(hs, "--trials", 1, "--budget-secs", 3, "--", *command, expect=expect)
        assert [mend in text for text in found] == ([True] if mend else [])
