# SPDX-License-Identifier: Apache-2.0
"""Every guest in tests/guests/calls prints the same under the native engine as on the real kernel."""

import os
from pathlib import Path

import pytest
from harness import AS_USER, NEEDS_ENGINE, REPOSITORY, give_to_user

GUESTS = sorted(path.stem for path in (REPOSITORY / "tests/guests/calls").glob("*.c"))

pytestmark = NEEDS_ENGINE


def compare(hs, *command, **more):
    # The engine goes first, because only the real run changes the project.
    simulated = hs.run("exec", "--seed", 1, "--", *command, expect=None, **more)
    real = hs.run(*command[1:], program=command[0], **more)
    assert real.stdout.endswith("all checks passed\n")
    assert simulated.stdout.splitlines() == real.stdout.splitlines(), simulated.stderr
    assert simulated.returncode == 0, simulated.stderr


@pytest.mark.parametrize("name", GUESTS)
def test_guest_behaves_as_on_linux(hs, name):
    hs.write("given.txt", "a file of the project\n")
    compare(hs, hs.compile_guest(f"calls/{name}.c"))


def test_random_file_calls_on_existing_files(new_project):
    for seed in range(2, 8):
        hs = new_project()
        for name in ["a/a", "a/b/a", "a/b/c", "b", "c/b"]:
            hs.write(f"tree/{name}", name * 1000)
        (hs.dir / "tree/c/a").symlink_to("b")
        give_to_user(hs.dir / "tree/c/a")
        compare(hs, hs.compile_guest("calls/file_random.c"), seed)


@pytest.mark.skipif(not AS_USER, reason="only root can make another user's file")
def test_links_to_another_users_files(hs):
    if Path("/proc/sys/fs/protected_hardlinks").read_text() != "1\n":
        pytest.skip("this kernel does not protect hard links")
    program = hs.compile_guest("calls/file_foreign.c")
    # In the sandbox all other users look like nobody, so this test needs a user who is not.
    user = {"user": 4242, "group": 4242}
    for folder in hs.root, hs.dir, hs.home:
        os.chown(folder, *user.values())
    modes = ["666", "644", "622", "4666", "2666", "2676"]
    for mode in modes:
        os.chown(hs.write(mode, ""), 0, 0)
        (hs.dir / mode).chmod(int(mode, 8))
    (hs.dir / "symbolic").symlink_to("666")
    try:
        compare(hs, program, *modes, "symbolic", **user)
    finally:
        hs.run("shutdown", expect=None, **user)


@pytest.mark.parametrize("name", ["file_lock_turns", "signal_takers"])
def test_guest_passes_in_every_schedule(hs, name):
    program = hs.compile_guest(f"calls/{name}.c")
    assert hs.outcome("--seed", 1, "--trials", 400, "--jobs", 1, "--", program, expect=0)["rated"] == 400
