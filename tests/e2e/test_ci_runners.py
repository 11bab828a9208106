# SPDX-License-Identifier: Apache-2.0
"""Jobs of a CI runner: no login session, perhaps a default container, and an end that nobody announces."""

import contextlib
import json
import os
import shutil
import signal

import pytest
from ctl_support import listed
from daemons import ENDLESS_COMMAND, descendants, in_own_mounts, is_alive, status
from guests import RACES
from harness import NEEDS_ENGINE, PREFIX, make_folder, wait_for
from probing import Sandbox

JOB = """
    trap 'hairspringctl shutdown' EXIT
    cc -O2 -g -pthread -o program lost_update.c
    hairspringctl test --seed 1 --bundle-dir bundles --output json=test.json -- ./program || test $? = 1
    hairspringctl replay --exact bundles/* || test $? = 1
    hairspringctl doctor -- ./program
    hairspringctl doctor --process-backend >doctor.txt
"""


def run_job(hs, *wrapper, env):
    for name in ("lost_update.c", "race.h"):
        hs.write(name, (RACES / name).read_bytes())
    program, *arguments = [*wrapper, "sh", "-ec", JOB]
    assert "reproduced:" in hs.run(*arguments, program=program, env=env).stdout
    (row,) = json.loads((hs.dir / "test.json").read_text())
    return row["outcome"], " ".join((hs.dir / "doctor.txt").read_text().split())


@NEEDS_ENGINE
def test_a_service_and_a_default_container_find_the_same_bug_in_what_they_built(new_project):
    runner, box = new_project(), new_project()
    as_service = {"HAIRSPRING_STATE_DIR": None, "HOME": None, "TMPDIR": str(make_folder(runner.root / "tmp"))}
    plain, _ = run_job(runner, env=as_service)

    mounts = in_own_mounts(box, "mount -t tmpfs -o ro none /sys/fs/cgroup")
    refusals = Sandbox(box, "namespaces,personality,counters").command[:2]
    contained, advice = run_job(
        box, "unshare", *mounts, *refusals, "/usr/bin/env", env={"HAIRSPRING_STATE_DIR": None}
    )
    assert contained["failure"]["trace_hash"] == plain["failure"]["trace_hash"]
    missing = {row["layer"]: row for row in contained["sandbox"]["missing"]}
    assert {"namespaces", "cgroup"} <= set(missing) and "result: ok" in advice
    assert all(row["reason"] in advice and row["mend"] in advice for row in missing.values())


def start_endless_job(hs, **more):
    """Returns the client, and its daemon's pid."""
    before = status(hs, **more).get("running", 0)
    job = hs.start(*ENDLESS_COMMAND, start_new_session=True, **more)
    wait_for(lambda: status(hs, **more).get("running", 0) > before, "the run to start")
    return job, status(hs, **more)["pid"]


def states(hs):
    return [row["state"] for row in listed(hs, "results", "--all")]


@pytest.mark.parametrize("own_installation", [False, True])
def test_the_end_of_one_job_spares_another_on_the_same_account(hs, own_installation):
    workspace = make_folder(hs.root / "first")
    prefix = shutil.copytree(PREFIX, workspace / "tools", symlinks=True) if own_installation else PREFIX
    first, first_daemon = start_endless_job(hs, cwd=workspace, program=prefix / "bin/hairspringctl")
    second, second_daemon = start_endless_job(hs)
    assert (first_daemon != second_daemon) == own_installation
    os.killpg(first.pid, signal.SIGKILL)
    first.communicate()
    shutil.rmtree(workspace)

    wait_for(lambda: states(hs) == ["running", "cancelled"], "the first job's run to end")
    hs.run("test", "pubsub-buggy", expect=1)
    assert [row["state"] for row in listed(hs, "results")] == ["failed", "running"]
    second.send_signal(signal.SIGINT)
    assert second.communicate(timeout=30) and second.returncode == 130
    if own_installation:
        os.kill(first_daemon, signal.SIGTERM)


@pytest.mark.parametrize(
    ("number", "state"), [(signal.SIGTERM, "cancelled"), (signal.SIGKILL, "interrupted")]
)
def test_a_job_that_is_killed_with_its_whole_cgroup_leaves_no_run(hs, number, state):
    job, daemon = start_endless_job(hs)
    wait_for(lambda: len(descendants(daemon)) > 3 and states(hs), "the job's processes")
    everyone = [daemon, job.pid, *descendants(daemon)]
    for pid in everyone:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)
    job.communicate()
    wait_for(lambda: not any(map(is_alive, everyone)), "them all to end")
    assert states(hs) == [state]
    assert status(hs)["running"] == status(hs)["queued"] == 0
