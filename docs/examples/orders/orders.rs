// SPDX-License-Identifier: Apache-2.0

// A client sends orders in batches, and again if the reply is lost. The shop skips a repeat of its
// latest order, which is enough only for a batch of one. With the argument "fixed" it skips all
// earlier ones.

use hairspring_sdk::{always, buggify, choose, sometimes};

const ORDERS: usize = 6;

#[derive(Default)]
struct Shop {
    fixed: bool,
    latest: usize,
    shipped: usize,
}

impl Shop {
    fn receive(&mut self, first: usize, last: usize) {
        for order in first..=last {
            let is_repeat = order == self.latest || self.fixed && order < self.latest;
            sometimes!(is_repeat, "repeat", "a repeated order is skipped");
            if is_repeat {
                continue;
            }
            self.latest = order;
            self.shipped += 1;
            let shipped = self.shipped;
            let ok = shipped == order;
            always!(ok, "once", "each order is shipped once", order, shipped);
        }
    }
}

fn main() {
    let mut shop = Shop {
        fixed: std::env::args().any(|word| word == "fixed"),
        ..Shop::default()
    };
    let mut first = 1;
    while first <= ORDERS {
        let last = first + choose(3);
        shop.receive(first, last);
        if buggify("reply lost") {
            shop.receive(first, last);
        }
        first = last + 1;
    }
}
