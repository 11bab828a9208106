# SPDX-License-Identifier: Apache-2.0
"""The bank example, which the quick start runs."""

import platform

import pytest
from harness import REPOSITORY


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the native engine needs x86-64")
def test_the_race_is_found_and_replayed_and_the_fix_passes(hs):
    for name in ("bank.c", "hairspring.toml"):
        hs.write(name, (REPOSITORY / "docs/examples/bank" / name).read_text())
    hs.run("-g", "-O1", "-pthread", "-o", "bank", "bank.c", program="cc")

    failure = hs.outcome("bank", "--seed", 1, expect=1)["failure"]
    assert not failure["baseline"]
    assert "overdrawn: the balance is -30" in failure["stderr"]
    hs.run("replay", "-", input=failure["bundle"], expect=1)
    assert hs.outcome("bank-fixed", "--seed", 1, "--trials", 200, expect=0)["rated"] == 200
