# SPDX-License-Identifier: Apache-2.0
"""Programs built on the real Antithesis SDK packages, unchanged."""

import os
import shutil
import subprocess
import sys

import pytest
from guests import go_version
from harness import NEEDS_ENGINE, PLAIN_ONLY, REPOSITORY

pytestmark = NEEDS_ENGINE
GUESTS = REPOSITORY / "tests/guests/events/antithesis"
GO_SDK = "github.com/antithesishq/antithesis-sdk-go"


def fetch(hs, *command):
    done = subprocess.run(command, cwd=hs.dir, capture_output=True, text=True, timeout=120)
    if done.returncode != 0:
        pytest.skip(f"the SDK could not be installed: {done.stderr[-200:]}")


def build_python(hs, version):
    hs.write("stock.py", (GUESTS / "stock.py").read_bytes())
    fetch(hs, sys.executable, "-m", "pip", "install", "--target", ".", f"antithesis=={version}")
    return [sys.executable, "stock.py"]


def build_go(hs, version):
    if not shutil.which("go"):
        pytest.skip("go is not installed")
    if go_version() < (1, 24):
        pytest.skip("the SDK needs Go 1.24")
    hs.write("stock.go", (GUESTS / "stock.go").read_bytes())
    hs.write("go.mod", "module stock\n")
    fetch(hs, "go", "get", f"{GO_SDK}@{version}")
    env = os.environ | {"CGO_ENABLED": "0" if version == "v0.9.0" else "1"}
    subprocess.run(["go", "build", "-buildvcs=false"], cwd=hs.dir, env=env, check=True)
    return ["./stock"]


# The older releases truncate the file in each process, and the newer ones append.
@pytest.mark.parametrize(
    ("build", "version"),
    [
        pytest.param(build_python, "0.2.0", marks=PLAIN_ONLY),
        pytest.param(build_python, "0.4.0", marks=PLAIN_ONLY),
        (build_go, "v0.7.0"),
        (build_go, "v0.9.0"),
    ],
)
def test_assertions_are_reported(hs, build, version):
    command = build(hs, version)
    failure = hs.outcome("--seed", 1, "--", *command, expect=1)["failure"]
    assert failure["identity"] == "property:the stock is never negative"
    assert '"left":-1' in failure["message"]
    assert failure["stack"]["location"]["file"] in ("stock.py", "stock.go")
    assert "stock is never negative" in failure["stack"]["location"]["source"]
    assert [row["label"].split()[0] for row in failure["timeline"][:2]] == ["set-up", "sale"]
    report = hs.run("replay", hs.write("found.hairspring", failure["bundle"]), expect=1).stdout
    assert report.splitlines()[-1].startswith("reproduced")

    outcome = hs.outcome("--seed", 1, "--trials", 4, "--", *command, "fixed", expect=0)
    assert {row["guest"]["loc"]["file"] for row in outcome["properties"]} <= {"stock.py", "stock.go"}
    statuses = {row["guest"]["id"]: row["status"] for row in outcome["properties"]}
    assert statuses == {
        "it sells out": "pass",
        "nobody buys": "unmet",
        "the stock is never negative": "pass",
    } | ({"the child runs": "pass"} if build is build_python else {})
