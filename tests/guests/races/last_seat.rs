// SPDX-License-Identifier: Apache-2.0
//! Two buyers each see that a seat is free, and then take it.
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::thread;

fn buy(seats: &AtomicI32, fixed: bool) {
    if fixed {
        let _ = seats.compare_exchange(1, 0, SeqCst, SeqCst);
    } else if seats.load(SeqCst) > 0 {
        seats.fetch_sub(1, SeqCst); // BUG
    }
}

fn main() {
    let fixed = std::env::args().any(|word| word == "fixed");
    let seats = AtomicI32::new(1);
    thread::scope(|scope| {
        scope.spawn(|| buy(&seats, fixed));
        scope.spawn(|| buy(&seats, fixed));
    });
    assert_eq!(seats.into_inner(), 0, "the flight is oversold");
}
