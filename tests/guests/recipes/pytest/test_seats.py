# SPDX-License-Identifier: Apache-2.0
"""Two buyers each see that a seat is free, and then take it."""

import threading


def test_last_seat(tmp_path):
    seat, sold = tmp_path / "seat", []

    def buy():
        if not seat.exists():
            seat.touch()
            sold.append(seat)

    buyers = [threading.Thread(target=buy) for _ in range(2)]
    for buyer in buyers:
        buyer.start()
    for buyer in buyers:
        buyer.join()
    assert len(sold) == 1, "oversold"
