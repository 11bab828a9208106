# SPDX-License-Identifier: Apache-2.0
"""Fixtures that drive an installed Hairspring as an ordinary user.

HAIRSPRING_TEST_PREFIX names the installation; tests/run sets it.
"""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import Project
from sdks import Clone


@pytest.fixture
def new_project():
    """Makes projects, each with a home folder, a store and a daemon of its own."""
    root = Path(tempfile.mkdtemp(prefix="hs-test-"))
    root.chmod(0o755)
    projects = []

    def make(name="project"):
        projects.append(Project(root / str(len(projects)), name))
        return projects[-1]

    yield make
    reports = [report for project in projects for report in project.close()]
    shutil.rmtree(root, ignore_errors=True)
    assert not reports, "\n".join(reports)


@pytest.fixture
def hs(new_project):
    return new_project()


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    return Clone(own.parent if "PYTEST_XDIST_WORKER" in os.environ else own)
