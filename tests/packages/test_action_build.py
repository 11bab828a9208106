# SPDX-License-Identifier: Apache-2.0
"""With no hairspring-bin, the GitHub Action builds its own checkout."""

import shutil
from pathlib import Path

import pytest
from actions import Job
from harness import NEEDS_ENGINE, REPOSITORY, give_to_user


@NEEDS_ENGINE
@pytest.mark.timeout(1200)
def test_it_builds_finds_the_race_and_serves_later_steps(hs):
    checkout = hs.dir / "third_party/hairspring"
    give_to_user(shutil.copytree(REPOSITORY, checkout, ignore=shutil.ignore_patterns("build", ".git")))
    hs.env["PATH"] = "/usr/bin:/bin"
    job = Job(hs, checkout / "packaging/action", command=hs.compile_guest("../../docs/examples/bank/bank.c"))
    assert job.exit_code == "1", job.log
    assert "bank.c:" in job.read("summary")

    program = Path(job.read("path").strip()) / "hairspringctl"
    hs.run("replay", "--trust-command", job.artifact()[0], program=program, expect=1)
    hs.run("shutdown", program=program)
    shutil.rmtree(hs.state)
