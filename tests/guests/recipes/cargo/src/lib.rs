// SPDX-License-Identifier: Apache-2.0
//! Two buyers each see that a seat is free, and then take it.

#[test]
fn last_seat() {
    let seats = std::sync::Mutex::new(1);
    let buy = || {
        if *seats.lock().unwrap() > 0 {
            *seats.lock().unwrap() -= 1;
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(buy);
        scope.spawn(buy);
    });
    assert_eq!(seats.into_inner().unwrap(), 0, "oversold");
}
