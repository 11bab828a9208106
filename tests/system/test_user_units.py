# SPDX-License-Identifier: Apache-2.0
"""A user's own daemon under systemd, and a CI runner that is itself a service."""

import json
import re

import pytest
from harness import CTL, UID
from machine import sh


@pytest.fixture
def session(installed, hs):
    """The variables of a login."""
    sh("systemctl", "start", f"user@{UID}")
    hs.env["XDG_RUNTIME_DIR"] = f"/run/user/{UID}"
    del hs.env["HAIRSPRING_STATE_DIR"]
    hs.run(
        "--user",
        "set-environment",
        f"HOME={hs.home}",
        f"XDG_STATE_HOME={hs.home}/.local/state",
        program="systemctl",
    )
    yield hs
    hs.run("shutdown")
    sh("systemctl", "stop", f"user@{UID}")


def sandbox_level(hs):
    return hs.outcome("pubsub-buggy", expect=1)["sandbox"]["level"]


def test_the_user_socket_gives_the_full_sandbox(session):
    assert sandbox_level(session) == "full"
    session.run("--user", "is-active", "hairspringd.service", program="systemctl")


def test_the_mend_for_a_missing_cgroup_works(session):
    session.run("--user", "stop", "hairspringd.socket", program="systemctl")
    (missing,) = session.outcome("pubsub-buggy", expect=1)["sandbox"]["missing"]
    command = re.search("`(.*)`", missing["mend"])[1]
    # This user has no home for systemctl to write in.
    session.run("-ec", command.replace("enable", "enable --runtime"), program="bash")
    assert sandbox_level(session) == "full"


def test_a_runner_that_is_a_service_tests_what_it_has_built(installed):
    script = (
        f"cd /tmp && cc -g -O1 -pthread /srv/bank/bank.c && {CTL} test --format json -- ./a.out 2>/dev/null"
    )
    report = sh(
        "systemd-run", "--quiet", "--pipe", "--property=DynamicUser=yes", "sh", "-c", script, expect=1
    )
    assert json.loads(report)[0]["outcome"]["status"] == "failed"
