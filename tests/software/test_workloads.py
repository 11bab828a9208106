# SPDX-License-Identifier: Apache-2.0
"""Every workload, at full length."""

import pytest
from harness import NEEDS_ENGINE
from workloads import TRIALS, WORKLOADS, check

pytestmark = [NEEDS_ENGINE, pytest.mark.timeout(3600)]


@pytest.mark.parametrize("name", WORKLOADS)
def test_workload(hs, name):
    check(hs, name, seeds=TRIALS)
