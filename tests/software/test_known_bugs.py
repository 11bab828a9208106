# SPDX-License-Identifier: Apache-2.0
"""The reported bugs of docs/examples/README.md are found, shrunk and replayed where they are installed."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from guests import build
from harness import NEEDS_ENGINE, REPOSITORY

SEARCH_SECS = 1500
pytestmark = [NEEDS_ENGINE, pytest.mark.timeout(2 * SEARCH_SECS)]

GO = "/usr/lib/go-1.19/bin/go"
PYTHON = "/usr/bin/python3"
RUSTC = os.environ.get("HAIRSPRING_TEST_OLD_RUSTC", "/usr/bin/rustc")


def need_version(name, command, first_bad, first_fixed):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    version = re.search(r"\d+(\.\d+)+", text)[0]
    if not first_bad <= tuple(map(int, version.split("."))) < first_fixed:
        pytest.skip(f"{name} {version} is not known to have the bug")


def copy_example(hs, name):
    sources = sorted((REPOSITORY / "docs/examples" / name).iterdir())
    return [hs.write(source.name, source.read_bytes()).name for source in sources]


def build_go(hs, name):
    need_version("Go", [GO, "version"], (1, 10), (1, 23))
    env = {key: value for key, value in os.environ.items() if key != "GOROOT"}
    sources = [file for file in copy_example(hs, name) if file.endswith(".go")]
    subprocess.run([GO, "build", "-o", name, *sources], cwd=hs.dir, env=env, check=True)
    return f"./{name}"


def find_and_replay(hs, *command):
    flags = ("--seed", 1, "--jobs", 1, "--trials", 200_000, "--budget-secs", SEARCH_SECS)
    failure = hs.outcome(*flags, "--", *command, expect=1, timeout=SEARCH_SECS + 300)["failure"]
    assert not failure["baseline"]
    assert 1 <= failure["shrunk_len"] <= 30
    hs.run("replay", "--exact", "-", input=failure["bundle"], expect=1)
    return failure


def test_sqlite_loses_a_commit_when_the_log_is_reset(hs):
    need_version("SQLite", ["pkg-config", "--modversion", "sqlite3"], (3, 7), (3, 44, 6))
    (source,) = copy_example(hs, "sqlite-wal-reset")
    failure = find_and_replay(hs, build(hs, source, "-g", "-lsqlite3"))
    assert "orders were committed" in failure["stdout"] or "image is malformed" in failure["stderr"]


def test_glibc_loses_a_wake_up(hs):
    need_version("glibc", ["getconf", "GNU_LIBC_VERSION"], (2, 27), (2, 37))
    header = Path("/usr/include/x86_64-linux-gnu/bits/thread-shared-types.h")
    if header.exists() and "__g_refs" not in header.read_text():
        pytest.skip("this glibc has been given the fix")
    (source,) = copy_example(hs, "glibc-condvar")
    assert find_and_replay(hs, build(hs, source, "-g"))["identity"] == "deadlock:await_results, work"


def test_python_swallows_a_cancel(hs):
    need_version("Python", [PYTHON, "--version"], (3, 9), (3, 12))
    (source,) = copy_example(hs, "python-wait-for")
    assert "carried on after it was cancelled" in find_and_replay(hs, PYTHON, source)["identity"]


def test_go_scans_the_row_of_another_query(hs):
    assert "the query for" in find_and_replay(hs, build_go(hs, "go-rows-scan"))["identity"]


def test_go_timer_fires_after_it_was_stopped(hs):
    assert "fired at once" in find_and_replay(hs, build_go(hs, "go-timer"))["identity"]


def test_rust_receiver_panics(hs):
    need_version("Rust", [RUSTC, "--version"], (1, 56), (1, 67))
    (source,) = copy_example(hs, "rust-mpsc")
    subprocess.run([RUSTC, "--edition", "2021", "-g", "-O", source], cwd=hs.dir, check=True)
    assert "sync/mpsc/" in find_and_replay(hs, "./collector")["stderr"]
