# SPDX-License-Identifier: Apache-2.0
"""`exec` passes a program's bytes and exit status through."""

import platform

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the native engine needs x86-64")

GUEST = r"""
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    do write(1, "a\0\033\377\n", 5); while (*argv[1] == 'f');
    write(2, "\033[1m", 4);
    if (*argv[1] == 'a') abort();
    return atoi(argv[1]);
}
"""


@pytest.fixture
def guest(hs):
    hs.run("-o", "guest", hs.write("guest.c", GUEST), program="cc")
    return "./guest"


@pytest.mark.parametrize(("ending", "code"), [("0", 0), ("7", 7), ("abort", 134)])
def test_output_and_status_are_the_programs_own(hs, guest, ending, code):
    done = hs.run("exec", "--seed", 3, "--", guest, ending, expect=code, text=False)
    assert (done.stdout, done.stderr) == (b"a\0\x1b\xff\n", b"\x1b[1m")


def test_the_program_is_stopped_when_nobody_reads_it(hs, guest):
    process = hs.start("exec", "--", guest, "forever", text=False)
    assert process.stdout.read(1) == b"a"
    process.stdout.close()
    assert b"Broken pipe" in process.stderr.read()
    assert process.wait(60) == 2
