# SPDX-License-Identifier: Apache-2.0
"""The large state spaces of the built-in actors. Stateright gives the counts, but not all the edges."""

import pytest
from actors import check, counts, params


@pytest.mark.parametrize(("strategy", "jobs"), [("bfs", 1), ("bfs", 4), ("dfs", 2)])
@pytest.mark.parametrize(
    ("target", "values", "states", "edges"),
    [
        ("single-copy-register", {"clients": 4}, 400_233, 731_788),
        ("abd-register", {"servers": 3, "network": "ordered"}, 1_212_979, 4_730_933),
        ("abd-register", {"servers": 3}, 41_138_199, None),
        ("paxos", {"clients": 3}, 1_194_428, 2_420_476),
        ("paxos", {"clients": 4}, 2_372_188, None),
        ("paxos", {"clients": 6}, 9_357_525, None),
    ],
)
def test_known_counts(hs, target, values, states, edges, strategy, jobs):
    options = ["--strategy", strategy, "--jobs", jobs, "--memory-max", "4G"]
    found = counts(check(hs, target, *params(**values), *options, timeout=550))
    assert found[0] == states and edges in (None, found[1])


def test_raft_holds_with_more_entries_and_with_crashes(hs):
    for values in {"entries": 2, "in_flight": 5}, {"crashes": 1}:
        assert check(hs, "raft", *params(**values), "--memory-max", "4G", timeout=550)["complete"]
