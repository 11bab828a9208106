# SPDX-License-Identifier: Apache-2.0
"""Other people's histories, whose verdicts are known."""

import csv
import json

import pytest
from harness import SHARED

FOLDER = SHARED / "data/histories"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason=f"{FOLDER} is absent; see HAIRSPRING_TEST_SHARED")

OPTIONS = {
    "cas-register-strict": ["cas-register"],
    "kv-append": ["kv"],
    "set-full-linearizable": ["set-full", "--linearizable"],
}
COUNTS = {"attempts": "attempt"} | {name: name for name in ("stable", "lost", "never_read", "stale")}


def table(name):
    with (FOLDER / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def reports(hs, rows, *options):
    """The product may run as a user who cannot read the folder."""
    paths = [hs.write(row["file"], (FOLDER / row["file"]).read_bytes()) for row in rows]
    return json.loads(hs.run("history", *paths, "--format", "json", "--model", *options, expect=None).stdout)


def expected(row):
    """Where the two disagree we follow Jepsen, except that a duplicate is invalid."""
    if row["expected"] != "disputed":
        return row["expected"]
    return (
        "invalid" if "duplicate" in row["file"] else row["verdict_source"].split("; Jepsen ")[1].split(",")[0]
    )


def test_every_verdict_matches_and_every_invalid_one_is_explained(hs):
    everything = table("verdicts.tsv")
    assert len(everything) > 200
    for model in {row["model"] for row in everything}:
        rows = [row for row in everything if row["model"] == model]
        for row, report in zip(rows, reports(hs, rows, *OPTIONS.get(model, [model])), strict=True):
            assert report["verdict"] == expected(row), (row, report["message"])
            if report["verdict"] == "invalid":
                assert report["explanation"]["complete"], row
                assert len(report["explanation"]["operations"]) <= 10, row


def test_set_full_counts_and_latencies_are_jepsens(hs):
    rows = [row for row in table("set-full-counts.tsv") if row["checker"] == "jepsen"]
    assert len(rows) > 20
    for row, report in zip(rows, reports(hs, rows, "set-full"), strict=True):
        summary = report["set_full"]
        for column, field in COUNTS.items():
            assert summary[f"{field}_count"] == int(row[column]), (row, field)
        for field in ("stable_latency_ms", "lost_latency_ms"):
            quantiles = summary[field] and [summary[field][q] for q in ("min", "p50", "p95", "p99", "max")]
            assert ",".join(map(str, quantiles or "-")) == row[field], (row, field)
