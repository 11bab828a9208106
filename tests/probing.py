# SPDX-License-Identifier: Apache-2.0
"""Models that try the sandbox from inside, and a look at its processes from outside."""

import json
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from harness import CTL, wait_for

GUESTS = Path(__file__).resolve().parent / "guests/sandbox"

# None of these is endless, in case the limit that should stop it does not.
GREEDY_STEPS = {
    "forks": ("leave_children(150); sleep(20);", "pids_limit"),
    "forks and gives up": ("leave_children(150); abort();", "pids_limit"),
    "allocates": (
        "for (int i = 0; i < 400; i++) memset(keep = malloc(1 << 20), 1, 1 << 20); sleep(20);",
        "memory_limit",
    ),
    "fills a memory file": ("for (int i = 0; i < 40; i++) fills(NULL, 10); sleep(20);", "memory_limit"),
    "floods": ('for (int i = 0; i < 1 << 22; i++) printf("%99d\\n", i); sleep(20);', "output_limit"),
}
SMALL_LIMITS = ["--memory-max", "128M", "--pids-max", "16", "--jobs", "1", "--trials", "2"]


class Sandbox:
    """A project whose daemon runs on a host that refuses the layers named in without."""

    def __init__(self, project, without=""):
        self.project = project
        self.command = [CTL]
        if without:
            wrapper = project.root / "without"
            subprocess.run(["cc", "-o", wrapper, GUESTS / "without.c"], check=True)
            self.command = [wrapper, without, CTL]
        project.write("probe.h", (GUESTS / "probe.h").read_text())

    def run(self, *args, **more):
        return self.project.run(*self.command[1:], *args, program=self.command[0], **more)

    def outcome(self, *args, expect, **more):
        (row,) = json.loads(self.run("test", "--format", "json", *args, expect=expect, **more).stdout)
        return row["outcome"]

    def require(self, *layers):
        """Skips the test on a host that itself lacks a layer."""
        present = self.outcome("pubsub-atomic", "--trials", 1, expect=None)["sandbox"]["layers"]
        if lacking := set(layers) - set(present):
            stop = pytest.fail if os.environ.get("HAIRSPRING_TEST_ALL_LAYERS") else pytest.skip
            stop(f"this host lacks {', '.join(sorted(lacking))}")

    def model(self, load="", step=""):
        return self.project.write(
            "probe.c",
            '#include "probe.h"\nvoid *volatile keep;\n'
            f"static void on_load(void) {{ {load} }}\nstatic void on_step(void) {{ {step} }}\n",
        )

    def attempt(self, expressions, *args, **more):
        """Evaluates C expressions in an executor. Maps each to "ok" or the name of its errno."""
        model = self.model(load="".join(f"found({expression});" for expression in expressions))
        error = self.outcome(model, "--jobs", 1, *args, expect=2, **more)["error"]
        results = re.findall(r"<(ok|E[A-Z]+)>", error)
        assert len(results) == len(expressions), error
        return dict(zip(expressions, results, strict=True))

    def check(self, *args, allowed=(), refused=(), **more):
        results = self.attempt([*allowed, *refused], *args, **more)
        assert [one for one, result in results.items() if result == "ok"] == list(allowed), results

    def start_stuck_job(self, *args):
        """Returns the client, the daemon's pid, and once its guest has forked, the job's pids by name."""
        model = self.model(step="leave_children(2); sleep(60);")
        daemon = self.daemon_pid()
        arguments = [*self.command[1:], "test", "--format", "json", model, "--jobs", 1, *args]
        client = self.project.start(*arguments, program=self.command[0])
        wait_for(
            lambda: list(job_processes(daemon).values()).count("left-behind") == 2, "the guest's children"
        )
        return client, daemon, job_processes(daemon)

    def daemon_pid(self):
        self.run("test", "pubsub-atomic", "--trials", 1, expect=None)
        status = json.loads(self.run("status", "--json").stdout)
        wait_for(lambda: not job_processes(status["pid"]), "the first job's keeper to end")
        return status["pid"]


def descendants(pid):
    """Maps the pids below pid to their names, parents first."""
    found = {}
    with suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in map(int, listing.read_text().split()):
                found[child] = Path(f"/proc/{child}/comm").read_text().strip()
                found |= descendants(child)
    return found


def job_processes(daemon):
    """The same for a daemon's jobs: a keeper comes first, then its runner."""
    found = {}
    for pid, name in descendants(daemon).items():
        if "hairspring-sandbox".startswith(name):
            found |= {pid: name} | descendants(pid)
    return found


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    return False


def wait_until_gone(pids):
    wait_for(lambda: not any(map(is_running, pids)), "the job's processes to end", seconds=10)


def assert_stopped_and_named(sandbox, guest):
    step, reason = GREEDY_STEPS[guest]
    outcome = sandbox.outcome(sandbox.model(step=step), *SMALL_LIMITS, expect=3)
    assert [row["reason"] for row in outcome["unrated"]] == [reason], outcome
    return outcome
