# SPDX-License-Identifier: Apache-2.0
"""A client sends orders in batches, and again if the reply is lost. The shop skips a repeat of its latest
order, which is enough only for a batch of one. With the argument "fixed" it skips all earlier ones."""

import sys

import hairspring

ORDERS = 6


class Shop:
    def __init__(self, fixed: bool) -> None:
        self.fixed = fixed
        self.latest = self.shipped = 0

    def receive(self, batch: range) -> None:
        for order in batch:
            is_repeat = order <= self.latest if self.fixed else order == self.latest
            hairspring.sometimes(is_repeat, "repeat", "a repeated order is skipped")
            if is_repeat:
                continue
            self.latest = order
            self.shipped += 1
            ok = self.shipped == order
            hairspring.always(ok, "once", "each order is shipped once", order, self.shipped)


def main() -> None:
    shop = Shop(fixed="fixed" in sys.argv)
    first = 1
    while first <= ORDERS:
        batch = range(first, first + 1 + hairspring.choose(3))
        shop.receive(batch)
        if hairspring.buggify("reply lost"):
            shop.receive(batch)
        first = batch.stop


if __name__ == "__main__":
    main()
