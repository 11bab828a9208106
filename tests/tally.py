# SPDX-License-Identifier: Apache-2.0
"""Prints the passed, failed and skipped cases of a report: tally.py cmocka|junit REPORT EXIT_STATUS."""

import json
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def cmocka(report):
    for line in report.read_text().splitlines():
        program = json.loads(line)
        started = program["stdout"].count("[ RUN      ]")
        passed = program["stdout"].count("[       OK ]")
        if program["result"] == "OK":
            yield Counter(passed=passed, skipped=started - passed)
        elif program["result"] == "SKIP":
            yield Counter(skipped=1)
        else:  # A leak or a crash fails a program whose cases may all have passed.
            yield Counter(passed=passed, failed=max(1, started - passed))


def junit(report):
    for case in ElementTree.parse(report).iter("testcase"):
        tags = {child.tag for child in case}
        yield Counter(
            ["failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"]
        )


if __name__ == "__main__":
    kind, report, status = sys.argv[1:]
    total = sum({"cmocka": cmocka, "junit": junit}[kind](Path(report)), Counter())
    print(total["passed"], max(total["failed"], int(status != "0")), total["skipped"])
