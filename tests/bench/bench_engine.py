# SPDX-License-Identifier: Apache-2.0
"""The native engine on the shared guests: trials per second, trials to a failure, and shrunk length."""

import os
import statistics
import subprocess
import time

import report
import scratch
from guests import SHARED_GUESTS, build_shared, manifest
from harness import REPOSITORY

RATE_TARGETS = {"go": 1.5, "python": 3, "java": 2}
COMPILED = ("c", "c++", "rust")
RERUN_SECS = 1
SEARCH_SECS = 10


def reruns_per_second(hs, command):
    """By a loop in C, so that starting a process costs no more than it must."""
    done = hs.run(RERUN_SECS, *command, program=hs.root / "rerun")
    return float(done.stdout)


def trials_per_second(hs, command):
    """Over the whole command, with start-up and learning."""
    began = time.perf_counter()
    outcome = hs.outcome("--seed", 1, "--jobs", 1, "--budget-secs", SEARCH_SECS, "--", *command, expect=0)
    return outcome["rated"] / (time.perf_counter() - began)


def measure_rate(hs, command):
    cores = os.sched_getaffinity(0)
    hs.run("shutdown")
    os.sched_setaffinity(0, {min(cores)})  # the daemon inherits it
    ratio = trials_per_second(hs, command) / reruns_per_second(hs, command)
    os.sched_setaffinity(0, cores)
    hs.run("shutdown")
    return ratio


def measure_search(hs, row, command):
    seeds = 21 if row["language"] in (*COMPILED, "go") else 9
    outcomes = [hs.outcome("--seed", seed * 1000003, "--", *command, expect=None) for seed in range(seeds)]
    trials = statistics.median(
        outcome["trials"] if outcome["failure"] else float("inf") for outcome in outcomes
    )
    report.row(f"{row['name']}: median trials to fail, {seeds} seeds", trials, "at most 300", trials <= 300)
    if row["language"] in COMPILED:
        most = max(outcome["failure"]["shrunk_len"] for outcome in outcomes if outcome["failure"])
        report.row(f"{row['name']}: most choices after shrinking", most, "at most 5", most <= 5)


def main(hs):
    subprocess.run(["cc", "-O2", "-o", hs.root / "rerun", REPOSITORY / "tests/bench/rerun.c"], check=True)
    thread_ratios, differing = [], []
    for row in manifest("bug"):
        command = build_shared(hs, row)
        measure_search(hs, row, [*command, "buggy"])
        text = next(SHARED_GUESTS.glob(f"{row['name']}.*")).read_text()
        if row["language"] == "c" and "pthread_create" in text:
            thread_ratios.append(measure_rate(hs, [*command, "fixed"]))
        elif row["language"] in RATE_TARGETS and "asyncio.sleep" not in text:  # its reruns take minutes
            ratio, least = measure_rate(hs, [*command, "fixed"]), RATE_TARGETS[row["language"]]
            report.row(
                f"{row['name']}: trials against reruns", f"{ratio:.1f}x", f"at least {least}x", ratio >= least
            )
        if hs.run("doctor", "--seeds", 20, "--", *command, "buggy", expect=None).returncode != 0:
            differing.append(row["name"])

    median = statistics.median(thread_ratios)
    spread = f"{median:.1f}x ({min(thread_ratios):.1f}x to {max(thread_ratios):.1f}x)"
    report.row("C thread programs: median trials against reruns", spread, "at least 8x", median >= 8)
    report.row("guests whose snapshot and cold start differ, 20 seeds", differing or 0, 0, not differing)


if __name__ == "__main__":
    if not manifest("bug"):
        print(f"skipped: {SHARED_GUESTS} is absent")
    else:
        with scratch.project() as project:
            main(project)
