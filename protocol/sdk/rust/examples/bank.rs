// SPDX-License-Identifier: Apache-2.0
//! Two clerks pay from one account. Each checks the balance first, and pays later.

use hairspring_sdk::{export_sim, stable_id, ActionId, Sim};

const PAYMENT: i64 = 60;

#[derive(Clone, Copy, Debug)]
enum Action {
    Check(usize),
    Pay(usize),
}

#[derive(Clone)]
struct Bank {
    balance: i64,
    next: Vec<Option<Action>>,
}

impl Bank {
    fn new(clerks: usize) -> Bank {
        let next = (0..clerks)
            .map(|clerk| Some(Action::Check(clerk)))
            .collect();
        Bank { balance: 100, next }
    }
}

impl Sim for Bank {
    type Action = Action;
    const INVARIANT: &'static str = "the account is never overdrawn";

    fn enabled(&self) -> Vec<Action> {
        self.next.iter().flatten().copied().collect()
    }

    fn action_id(action: &Action) -> ActionId {
        match *action {
            Action::Check(clerk) => stable_id(&[0, clerk as u64]),
            Action::Pay(clerk) => stable_id(&[1, clerk as u64]),
        }
    }

    fn apply(&self, action: Action) -> Bank {
        let mut bank = self.clone();
        match action {
            Action::Check(clerk) => {
                bank.next[clerk] = (bank.balance >= PAYMENT).then_some(Action::Pay(clerk));
            }
            Action::Pay(clerk) => {
                bank.next[clerk] = None;
                bank.balance -= PAYMENT;
            }
        }
        bank
    }

    fn signature(&self) -> u64 {
        let ids: Vec<_> = self.enabled().iter().map(Bank::action_id).collect();
        stable_id(&[self.balance as u64, stable_id(&ids)])
    }

    fn violated(&self) -> bool {
        self.balance < 0
    }

    fn describe(&self) -> String {
        format!("balance {}", self.balance)
    }
}

export_sim!(Bank, Bank::new(2));
