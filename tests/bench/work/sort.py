# SPDX-License-Identifier: Apache-2.0
"""CPU-bound work in a second thread: an interpreted loop, a sort and a set."""

import threading


def work():
    state, seen = 1, set()
    for _ in range(12):
        numbers = []
        for _ in range(1 << 17):
            state = (state * 1664525 + 1013904223) % (1 << 32)
            numbers.append(1 + state // 4096)
        seen.update(sorted(numbers))
    print(len(seen))


threading.Thread(target=work).start()
