# SPDX-License-Identifier: Apache-2.0
"""The build: what it installs and where."""

import shutil
import subprocess

from harness import BUILD, NEEDS_BUILD, PREFIX


@NEEDS_BUILD
def test_install_writes_only_inside_the_prefix(tmp_path):
    subprocess.run(["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path], check=True)
    (program,) = tmp_path.rglob("bin/hairspringctl")
    prefix = program.parent.parent
    assert (prefix / "bin/hairspring").resolve() == program
    files = [path for path in tmp_path.rglob("*") if not path.is_dir()]
    assert [path for path in files if not path.resolve().is_relative_to(prefix)] == []


def test_a_moved_prefix_still_works(hs):
    moved = hs.root / "another place"
    shutil.copytree(PREFIX, moved, symlinks=True)
    hs.env["PATH"] = "/usr/bin:/bin"
    program = moved / "bin/hairspring"
    assert hs.outcome("pubsub-buggy", expect=1, program=program)["failure"]["shrunk_len"] == 8
    hs.run("shutdown", program=program)
