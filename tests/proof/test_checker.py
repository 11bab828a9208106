# SPDX-License-Identifier: Apache-2.0
"""The checker on models that take too long for tests/e2e."""

import pytest
from graphs import Graph, check, compare, counts, failures, write_model

GRAPHS = 60  # for each block of seeds


@pytest.mark.parametrize(("strategy", "jobs"), [("bfs", 1), ("bfs", 4), ("dfs", 1), ("dfs", 4)])
@pytest.mark.parametrize(
    ("managers", "states", "edges", "classes"),
    [
        (8, 1_745_408, 18_507_777, 1461),
        (9, 10_340_352, 123_558_401, 2232),
        (10, 61_515_776, 817_760_257, 3300),
    ],
)
def test_two_phase_commit(hs, managers, states, edges, classes, strategy, jobs):
    options = ["two-phase-commit", "--param", f"managers={managers}", "--strategy", strategy, "--jobs", jobs]
    assert counts(check(hs, *options)) == (states, edges)
    assert check(hs, *options, "--symmetry")["unique_states"] == classes


@pytest.mark.parametrize("block", range(8))
def test_random_graphs(hs, block):
    graphs = [Graph.draw(1000 + block * GRAPHS + seed) for seed in range(GRAPHS)]
    write_model(hs, graphs)
    kinds = set()
    for index, graph in enumerate(graphs):
        outcome = compare(hs, index, graph, "bfs", 1 + index % 4)
        compare(hs, index, graph, "dfs", 4 - index % 4)
        compare(hs, index, graph, "simulation", 2)
        turned = compare(hs, index, graph, "bfs", 2, symmetry=True)
        for failure in [*failures(outcome).values(), *failures(turned).values()]:
            kinds.add(failure["kind"])
            if failure["bundle"]:
                assert (
                    hs.run("replay", "-", "--exact", input=failure["bundle"], expect=1)
                    .stdout.splitlines()[-1]
                    .startswith("reproduced")
                )
    assert kinds == {"property", "cycle", "deadlock", "unmet"}


def test_a_budget_of_time_ends_an_endless_check(hs):
    options = ["two-phase-commit", "--param", "managers=15", "--budget-secs", 1]
    assert check(hs, *options, expect=3)["ended_by"] == "time"
