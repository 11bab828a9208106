# SPDX-License-Identifier: Apache-2.0
"""These tests install packages and start units, so they refuse to run outside their machine."""

import pytest
from harness import CTL
from machine import JOB, SERVICE, Caller, apt, debs, journal, serve_bank, sh


def pytest_runtest_setup():
    if not (JOB / "run.sh").exists():
        pytest.skip("run these with tests/system/run")


@pytest.fixture
def installed():
    if not CTL.exists():
        apt("install", *debs())
    serve_bank()
    # The tests restart it far more often than systemd lets a unit be.
    sh("systemctl", "reset-failed")
    yield
    print(journal("--unit", SERVICE, "--lines", 30))


@pytest.fixture
def member(installed, hs):
    return Caller(hs, "hairspring")


@pytest.fixture
def admin(installed, hs):
    return Caller(hs, "hairspring-admin")
