// SPDX-License-Identifier: Apache-2.0
//! Two-phase commit, with a state of the collections that a Stateright model usually has.

use stateright::{Model, Property};
use std::collections::BTreeSet;

pub struct TwoPhaseCommit {
    pub managers: usize,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
enum Phase {
    Working,
    Prepared,
    Committed,
    Aborted,
}

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
enum Message {
    Prepared(usize),
    Commit,
    Abort,
}

#[derive(Clone, Debug, Hash, PartialEq)]
pub struct State {
    phases: Vec<Phase>,
    heard: Vec<bool>,
    coordinator: Phase,
    sent: BTreeSet<Message>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    DecideCommit,
    DecideAbort,
    Hear(usize),
    Prepare(usize),
    ChooseAbort(usize),
    ReceiveCommit(usize),
    ReceiveAbort(usize),
}

impl Model for TwoPhaseCommit {
    type State = State;
    type Action = Action;

    fn init_states(&self) -> Vec<State> {
        vec![State {
            phases: vec![Phase::Working; self.managers],
            heard: vec![false; self.managers],
            coordinator: Phase::Working,
            sent: BTreeSet::new(),
        }]
    }

    fn actions(&self, state: &State, enabled: &mut Vec<Action>) {
        let undecided = state.coordinator == Phase::Working;
        if undecided && state.heard.iter().all(|&heard| heard) {
            enabled.push(Action::DecideCommit);
        }
        if undecided {
            enabled.push(Action::DecideAbort);
        }
        for manager in 0..self.managers {
            if undecided && state.sent.contains(&Message::Prepared(manager)) {
                enabled.push(Action::Hear(manager));
            }
            if state.phases[manager] == Phase::Working {
                enabled.extend([Action::Prepare(manager), Action::ChooseAbort(manager)]);
            }
            if state.sent.contains(&Message::Commit) {
                enabled.push(Action::ReceiveCommit(manager));
            }
            if state.sent.contains(&Message::Abort) {
                enabled.push(Action::ReceiveAbort(manager));
            }
        }
    }

    fn next_state(&self, state: &State, action: Action) -> Option<State> {
        let mut next = state.clone();
        match action {
            Action::DecideCommit => {
                next.coordinator = Phase::Committed;
                next.sent.insert(Message::Commit);
            }
            Action::DecideAbort => {
                next.coordinator = Phase::Aborted;
                next.sent.insert(Message::Abort);
            }
            Action::Hear(manager) => next.heard[manager] = true,
            Action::Prepare(manager) => {
                next.phases[manager] = Phase::Prepared;
                next.sent.insert(Message::Prepared(manager));
            }
            Action::ReceiveCommit(manager) => next.phases[manager] = Phase::Committed,
            Action::ChooseAbort(manager) | Action::ReceiveAbort(manager) => {
                next.phases[manager] = Phase::Aborted
            }
        }
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::<Self>::always("consistent", |_, state| {
                !state.phases.contains(&Phase::Committed) || !state.phases.contains(&Phase::Aborted)
            }),
            Property::<Self>::sometimes("all commit", |_, state| {
                state.phases.iter().all(|&phase| phase == Phase::Committed)
            }),
            Property::<Self>::sometimes("all abort", |_, state| {
                state.phases.iter().all(|&phase| phase == Phase::Aborted)
            }),
        ]
    }
}
