// SPDX-License-Identifier: Apache-2.0
//! The benchmark's models for Stateright: `stateright-models two-phase-commit|paxos SIZE bfs|dfs`
//! checks one on one thread, and prints its number of unique states.

mod paxos;
mod two_phase_commit;

use stateright::{Checker, Model};
use std::{fmt::Debug, hash::Hash};

fn finish<M: Model>(checker: impl Checker<M>)
where
    M::State: Clone + Debug + PartialEq,
    M::Action: Clone + Debug + PartialEq,
{
    let checker = checker.join();
    checker.assert_properties();
    println!("{}", checker.unique_state_count());
    // Freeing its tables is no part of the search.
    std::process::exit(0)
}

fn check<M: Model + Send + Sync + 'static>(model: M, strategy: &str)
where
    M::State: Clone + Debug + Hash + PartialEq + Send + Sync,
    M::Action: Clone + Debug + PartialEq,
{
    match strategy {
        "bfs" => finish(model.checker().threads(1).spawn_bfs()),
        "dfs" => finish(model.checker().threads(1).spawn_dfs()),
        _ => panic!("unknown strategy {strategy}"),
    }
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let size = args[2].parse().expect("a size");
    match args[1].as_str() {
        "two-phase-commit" => check(
            two_phase_commit::TwoPhaseCommit { managers: size },
            &args[3],
        ),
        "paxos" => check(paxos::model(size), &args[3]),
        other => panic!("unknown model {other}"),
    }
}
