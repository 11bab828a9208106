# SPDX-License-Identifier: Apache-2.0
"""Runs the commands of docs/recipes.md on suites that have a rare bug."""

import re
import shutil

import pytest
from harness import REPOSITORY
from workloads import JUNIT, need, prepare

PAGE = (REPOSITORY / "docs/recipes.md").read_text()
RECIPES = dict(re.findall(r"^## (\w+).*\n\n```sh\n([^`]+)```", PAGE, re.MULTILINE))
BUILT_WITH = {"go": "go", "cargo": "cargo", "JUnit": "javac"}
RUN_WITH = {"JUnit": ["java", JUNIT], "node": ["node"]}


def follow(hs, name):
    if name in BUILT_WITH and not shutil.which(BUILT_WITH[name]):
        pytest.skip(f"{BUILT_WITH[name]} is not installed")
    need(hs, *RUN_WITH.get(name, []))
    shutil.copytree(REPOSITORY / "tests/guests/recipes" / name.lower(), hs.dir, dirs_exist_ok=True)

    assert "hairspringctl test" in RECIPES[name]
    for line in RECIPES[name].splitlines():
        if not line.startswith("hairspringctl"):
            prepare(hs, "sh", "-c", line)
            continue
        steady = line.replace(" -- ", " --seed 1 --budget-secs 1500 --trial-timeout-secs 300 -- ", 1)
        report = hs.run("-c", steady, program="sh", expect=1, timeout=None).stdout
        assert "  steps (" in report
        assert "warning:" not in report
        (hint,) = re.findall(r"replay it with: (.*)", report)
        replayed = hs.run("-c", f"{hint} --format json", program="sh", expect=1, timeout=None).stdout
        assert "oversold" in replayed
        assert "recorded course" not in replayed
