# SPDX-License-Identifier: Apache-2.0
"""Jobs' cgroups under a real systemd."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from daemons import cgroup_of
from harness import DAEMON, UID, wait_for
from probing import GREEDY_STEPS, Sandbox, assert_stopped_and_named, wait_until_gone


@pytest.fixture
def serve(installed, hs):
    """Starts the project's daemon as a unit of the system's or the user's systemd."""

    def start(manager="system", delegate="yes"):
        command = ["systemd-run", "--collect", "--unit=hairspringd.own", f"--property=Delegate={delegate}"]
        command += [f"--setenv={name}={value}" for name, value in hs.env.items()]
        if manager == "system":
            subprocess.run([*command, f"--uid={UID}", "--property=Type=notify", DAEMON], check=True)
        else:
            subprocess.run(["systemctl", "start", f"user@{UID}"], check=True)
            runtime = {"XDG_RUNTIME_DIR": f"/run/user/{UID}"}
            hs.run(*command[1:], "--user", "--property=Type=notify", DAEMON, program=command[0], env=runtime)
        return Sandbox(hs)

    yield start
    hs.run("shutdown")
    subprocess.run(["systemctl", "stop", f"user@{UID}"], check=True)
    wait_for(lambda: not list(Path("/sys/fs/cgroup").rglob("hairspringd.own.service")), "the unit to end")


@pytest.mark.parametrize("manager", ["system", "user"])
def test_a_delegated_daemon_has_the_full_sandbox(serve, manager):
    report = serve(manager).outcome("pubsub-buggy", expect=1)["sandbox"]
    assert (report["level"], report["missing"]) == ("full", [])


def test_a_cgroup_that_is_not_delegated_is_left_alone(serve):
    box = serve(delegate="no")
    report = box.outcome("pubsub-buggy", expect=1)["sandbox"]
    assert [row["layer"] for row in report["missing"]] == ["cgroup"]
    assert cgroup_of(box.daemon_pid()).suffix == ".service"


@pytest.mark.parametrize("guest", GREEDY_STEPS)
def test_a_greedy_guest_is_stopped_and_named(serve, guest):
    assert "cgroup" in assert_stopped_and_named(serve(), guest)["sandbox"]["layers"]


def test_a_job_has_its_limits_and_a_killed_keepers_cgroup_is_cleared(serve):
    box = serve()
    client, daemon, job = box.start_stuck_job("--memory-max", "200M", "--pids-max", 40, "--cpus", 0.5)
    keeper, *inside = job
    (cgroup,) = {cgroup_of(pid) for pid in inside}
    assert cgroup.parent == cgroup_of(daemon).parent
    limits = [(cgroup / name).read_text().strip() for name in ("memory.max", "pids.max", "cpu.max")]
    assert limits == [str(200 << 20), "48", "50000 100000"]

    os.kill(keeper, signal.SIGKILL)
    wait_until_gone(job)
    assert json.loads(client.communicate(timeout=30)[0])[0]["outcome"]["status"] == "error"
    box.outcome("pubsub-buggy", expect=1)
    wait_for(lambda: not list(cgroup.parent.glob("job-*")), "the jobs' cgroups to go")
