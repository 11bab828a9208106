# SPDX-License-Identifier: Apache-2.0
"""How a benchmark reports: one JSON row a line, which tests/bench/run gathers into a table."""

import json


def row(name, measured, target, met):
    """measured and target are for people, with their units: "11.2x", "at least 8x"."""
    print(
        json.dumps({"name": name, "measured": str(measured), "target": str(target), "met": bool(met)}),
        flush=True,
    )
