// SPDX-License-Identifier: Apache-2.0
//! A collector polls a channel with a timeout, while workers that each have a clone of its sender report.

use std::sync::mpsc::{channel, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

const WORKERS: u32 = 3;

fn collect(results: Receiver<u32>) -> u32 {
    let mut total = 0;
    loop {
        match results.recv_timeout(Duration::from_millis(10)) {
            Ok(result) => total += result,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return total,
        }
    }
}

fn main() {
    let (sender, results) = channel();
    let collector = thread::spawn(move || collect(results));
    for _ in 0..WORKERS {
        let sender = sender.clone();
        thread::spawn(move || sender.send(1).unwrap());
    }
    drop(sender);
    assert_eq!(collector.join().unwrap(), WORKERS);
}
