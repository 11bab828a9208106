# SPDX-License-Identifier: Apache-2.0
"""Sells one item too many on one draw in four, unless it is given an argument."""

import os
import sys

from antithesis.assertions import always, reachable, sometimes
from antithesis.lifecycle import send_event, setup_complete
from antithesis.random import random_choice

setup_complete({"stock": 3})
sold = 3 if sys.argv[1:] else random_choice([1, 2, 3, 4])
send_event("sale", {"count": sold})
if sys.argv[1:]:
    if os.fork() == 0:
        reachable("the child runs", {})
        os._exit(0)
    os.wait()
sometimes(sold == 3, "it sells out", {})
sometimes(sold == 0, "nobody buys", {})
always(sold <= 3, "the stock is never negative", {"left": 3 - sold, "ratio": float("nan")})
