# SPDX-License-Identifier: Apache-2.0
"""A scratch project, and the means to run the installed programs in it."""

import json
import os
import platform
import re
import subprocess
import time
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("HAIRSPRING_TEST_SHARED", REPOSITORY.parent / "shared"))
PREFIX = Path(os.environ["HAIRSPRING_TEST_PREFIX"])
BUILD = os.environ.get("HAIRSPRING_TEST_BUILD")
CTL = PREFIX / "bin/hairspringctl"
DAEMON = PREFIX / "bin/hairspringd"
DAPR = PREFIX / "bin/hairspring-dapr-sim"
SANITIZED = os.environ.get("HAIRSPRING_TEST_SANITIZED") == "1"
NEEDS_BUILD = pytest.mark.skipif(not BUILD, reason="HAIRSPRING_TEST_BUILD names no build folder")
NEEDS_ENGINE = pytest.mark.skipif(platform.machine() != "x86_64", reason="the native engine needs x86-64")
NEEDS_PLAIN_ENGINE = pytest.mark.skipif(
    SANITIZED, reason="a sanitized engine and a sanitized guest need the same addresses"
)
PLAIN_ONLY = pytest.mark.skipif(
    SANITIZED, reason="it is slow, and other tests take its paths under the sanitizers"
)

# Root would hide every permission fault, so under root the product runs as nobody.
UID = 65534 if os.geteuid() == 0 else os.geteuid()
AS_USER = {"user": UID, "group": UID, "extra_groups": []} if os.geteuid() == 0 else {}


def wait_for(condition, what, seconds=30):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return value


def give_to_user(path):
    if AS_USER:
        os.lchown(path, UID, UID)
    return path


def make_folder(path):
    if not path.exists():
        make_folder(path.parent)
        path.mkdir()
        give_to_user(path)
    return path


def command_names(hs):
    section = hs.run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [re.match(r"  ([\w-]+(?: [a-z]+)?) +[A-Z]", line)[1] for line in section.splitlines()]


class Project:
    def __init__(self, root, name):
        self.root = make_folder(root)
        self.dir = make_folder(root / name)
        self.home = make_folder(root / "home")
        self.state = root / "state"
        self.env = {
            "PATH": f"{PREFIX}/bin:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "HAIRSPRING_STATE_DIR": str(self.state),
            # The daemon has no terminal, so its sanitizer reports go to files.
            "ASAN_OPTIONS": f"log_path={root}/sanitizer",
            "UBSAN_OPTIONS": f"log_path={root}/sanitizer:halt_on_error=1:print_stacktrace=1",
        }

    def write(self, name, content):
        path = self.dir / name
        make_folder(path.parent)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return give_to_user(path)

    def options(self, env=None, **more):
        """Arguments for subprocess. A variable set to None in env is removed."""
        merged = {name: value for name, value in (self.env | (env or {})).items() if value is not None}
        return {"cwd": self.dir, "env": merged, "text": True} | AS_USER | more

    def start(self, *args, program=CTL, **more):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([program, *map(str, args)], **self.options(**(pipes | more)))

    def run(self, *args, expect=0, program=CTL, timeout=180, **more):
        """Runs hairspringctl and checks its exit code, unless expect is None."""
        if "input" not in more:
            more.setdefault("stdin", subprocess.DEVNULL)
        command = [program, *map(str, args)]
        done = subprocess.run(command, capture_output=True, timeout=timeout, **self.options(**more))
        assert expect in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def compile_guest(self, source, *flags):
        """Builds a C file of tests/guests in the project, and returns the command that runs it."""
        program = Path(source).stem
        command = ["cc", "-g", "-O1", "-pthread", *flags, "-o", self.dir / program]
        subprocess.run([*command, REPOSITORY / "tests/guests" / source], check=True)
        give_to_user(self.dir / program)
        return f"./{program}"

    def outcome(self, *args, expect, **more):
        """The outcome of `test` on one target."""
        (row,) = json.loads(self.run("test", "--format", "json", *args, expect=expect, **more).stdout)
        return row["outcome"]

    def close(self):
        """Stops the daemon and returns the sanitizer reports."""
        if self.state.exists():
            self.run("shutdown", expect=None)
        return [path.read_text(errors="replace") for path in self.root.glob("sanitizer.*")]
