# SPDX-License-Identifier: Apache-2.0
"""What an administrator does in the machine that `run` boots."""

import grp
import json
import shutil
import subprocess
from pathlib import Path

from harness import REPOSITORY

JOB = Path("/mnt")
SERVICE = "hairspringd.service"
SETTINGS = Path("/etc/hairspring/hairspringd.toml")
TARGETS = Path("/etc/hairspring/targets.d")


def sh(*command, expect=0):
    done = subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert expect in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}"
    return done.stdout


def apt(*args):
    return sh("apt-get", "--yes", *args)


def debs():
    return sorted(JOB.glob("*.deb"))


def unit_fact(name, unit=SERVICE):
    return sh("systemctl", "show", "--value", "--property", name, unit).strip()


def journal(*matches):
    sh("journalctl", "--sync")
    return sh("journalctl", "--output=cat", *matches)


def serve_bank():
    """As docs/admin.md has it."""
    project = Path("/srv/bank")
    if not project.exists():
        shutil.copytree(REPOSITORY / "docs/examples/bank", project)
        sh("cc", "-g", "-O1", "-pthread", "-o", project / "bank", project / "bank.c")
    if not (TARGETS / "bank.toml").exists():
        (TARGETS / "bank.toml").symlink_to(project / "hairspring.toml")
        if unit_fact("ActiveState") == "active":
            sh("systemctl", "reload", SERVICE)
    return project


class Caller:
    """An ordinary user in these groups, who calls the system service."""

    def __init__(self, project, *groups):
        self.project = project
        self.groups = [grp.getgrnam(group).gr_gid for group in groups]

    def start(self, *args):
        return self.project.start("--system", *args, extra_groups=self.groups)

    def run(self, *args, **more):
        return self.project.run("--system", *args, extra_groups=self.groups, **more)

    def outcome(self, *args, expect):
        (row,) = json.loads(self.run("test", "--format", "json", *args, expect=expect).stdout)
        return row["outcome"]

    def runs(self):
        return [json.loads(line) for line in self.run("results", "--json").stdout.splitlines()[:-1]]
