# SPDX-License-Identifier: Apache-2.0
"""Real software that must run under the native engine as it does on Linux. docs/support.md lists it."""

import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from guests import build_race
from harness import REPOSITORY, give_to_user

SOURCES = REPOSITORY / "tests/guests/software"
JUNIT = "/usr/share/java/junit4.jar"
CRATES = Path("/usr/share/cargo/registry")
GO_COUNTS = r"--- \w+: \S+"
PYTEST_COUNTS = r"\d+ (?:passed|failed|skipped)"
EVERY_LINE = r".+"
TRIALS = 20


def need(hs, *tools):
    """For what a trial runs, which is looked for on the project's PATH."""
    for tool in tools:
        if not (Path(tool).exists() if "/" in tool else shutil.which(tool, path=hs.env["PATH"])):
            pytest.skip(f"{tool} is not installed")


def prepare(hs, *command):
    """Runs a build tool of whoever runs the tests, and returns all that it prints."""
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, cwd=hs.dir, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


def copy(hs, *names):
    for name in names:
        hs.write(Path(name).name, (SOURCES / name).read_bytes())


def go_package(package, go):
    def workload(hs):
        prepare(hs, go, "test", "-c", "-o", "package.test", package)
        for source in Path(prepare(hs, go, "list", "-f", "{{.Dir}}", package).strip()).glob("example*"):
            hs.write(source.name, source.read_bytes())  # one of them reads itself
        return ["./package.test", "-test.v", "-test.short"], GO_COUNTS

    return workload


def python(hs):
    copy(hs, "test_threads.py")
    return ["/usr/bin/python3", "-m", "pytest", "-q", "test_threads.py"], PYTEST_COUNTS


def pyenv(hs):
    """A root of its own, since the user that runs the product may not be able to read the real one."""
    if not shutil.which("pyenv"):
        pytest.skip("pyenv is not installed")
    root = hs.home / ".pyenv"
    for part in ("libexec", "pyenv.d"):
        shutil.copytree(Path(shutil.which("pyenv")).resolve().parent.parent / part, root / part)
    (root / "versions/own/bin").mkdir(parents=True)
    (root / "versions/own/bin/python3").symlink_to("/usr/bin/python3")
    give_to_user(root)
    hs.run("rehash", program=root / "libexec/pyenv")
    hs.env |= {"PATH": f"{root}/shims:{hs.env['PATH']}", "PYENV_VERSION": "own"}
    pool = "from concurrent.futures import ThreadPoolExecutor as P; print(*P(2).map(abs, [-1, -2]))"
    return ["python3", "-c", f"import sys; print(sys.executable); {pool}"], EVERY_LINE


def junit(hs):
    need(hs, "java", JUNIT)
    copy(hs, "ThreadsTest.java")
    prepare(hs, "javac", "-cp", JUNIT, "ThreadsTest.java")
    return ["java", "-cp", f"{JUNIT}:.", "org.junit.runner.JUnitCore", "ThreadsTest"], r"OK \(\d+ tests\)"


def node(hs):
    need(hs, "node")
    copy(hs, "workers.test.js")
    return ["node", "--test", "--test-reporter=tap", "workers.test.js"], r"\bok \d.*|# (?:pass|fail) \d+"


def tokio(hs):
    if not any(CRATES.glob("tokio-1*")):
        pytest.skip("librust-tokio-dev is not installed")
    copy(hs, "tokio/Cargo.toml", "tokio/tasks.rs")
    sources = f'[source]\ncrates-io.replace-with = "debian"\ndebian.directory = "{CRATES}"\n'
    hs.write(".cargo/config.toml", sources)
    built = prepare(hs, "cargo", "test", "--offline", "--no-run")
    return re.findall(r"target/debug/deps/tasks-\w+", built), r"\d+ (?:passed|failed|ignored)"


def redis(hs):
    need(hs, "redis-server", "redis-cli")
    copy(hs, "redis.sh")
    with socket.create_server(("127.0.0.1", 0)) as free:  # for the run on the real kernel
        return ["sh", "redis.sh", free.getsockname()[1]], r"count \d+"


def sqlite(hs):
    need(hs, "sqlite3")
    copy(hs, "sqlite.sh")
    return ["sh", "sqlite.sh"], EVERY_LINE


def make(hs):
    need(hs, "make")
    copy(hs, "Makefile")
    return ["make", "-j4", "--always-make"], EVERY_LINE


def xz(hs):
    need(hs, "xz")
    hs.write("numbers", "".join(f"{n * n}\n" for n in range(5000)))
    pack = "xz -T4 -0 --block-size=8k --keep --force numbers"
    return ["sh", "-ec", f"{pack}; cksum numbers.xz; xz -T4 -dc numbers.xz | cmp - numbers"], EVERY_LINE


def shell(hs):
    need(hs, "bash", "flock", "perl")
    copy(hs, "pipeline.sh")
    return ["bash", "pipeline.sh"], EVERY_LINE


def sanitized(sanitizer):
    def workload(hs):
        program = build_race(hs, "ledger.c", f"-fsanitize={sanitizer}", "-fno-sanitize-recover=all")
        return [program, "fixed"], r"(?<=[34])0 left"

    return workload


# Each makes its files and returns a command, and a pattern for what in its output no schedule may change.
WORKLOADS = {
    f"{name}-{Path(package).name}": go_package(package, go)
    for name, go in (("go", "go"), ("go1.19", "/usr/lib/go-1.19/bin/go"))
    for package in ("sync", "context", "net/http/httptest")
} | {
    "pytest": python,
    "pyenv": pyenv,
    "junit": junit,
    "node": node,
    "tokio": tokio,
    "asan": sanitized("address"),
    "ubsan": sanitized("undefined"),
    "redis": redis,
    "sqlite": sqlite,
    "make": make,
    "xz": xz,
    "shell": shell,
}


def check(hs, name, seeds):
    command, pattern = WORKLOADS[name](hs)
    patience = ["--trial-timeout-secs", 300, "--backend", "native"]

    search = ["--seed", 1, "--trials", TRIALS, "--budget-secs", 1500]
    outcome = hs.outcome(*search, *patience, "--", *command, expect=0, timeout=None)
    assert outcome["rated"] == TRIALS, outcome["unrated"]
    assert outcome["distinct_schedules"] > 1
    assert not outcome["warnings"]
    hs.run("doctor", "--seeds", min(seeds, 4), *patience, "--", *command, timeout=None)

    # A search shows no output of the trials that pass, so the counts come from runs of their own.
    runs = [hs.run("exec", "--seed", seed + 1, *patience, "--", *command) for seed in range(seeds)]
    expected = sorted(re.findall(pattern, hs.run(*command[1:], program=command[0]).stdout))
    assert expected
    assert [sorted(re.findall(pattern, run.stdout)) for run in runs] == [expected] * seeds
