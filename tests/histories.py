# SPDX-License-Identifier: Apache-2.0
"""Small histories in each notation, a model to check some by, and the example that records one."""

import json
import subprocess

from harness import PREFIX, REPOSITORY, give_to_user


def edn(value):
    if isinstance(value, list):
        return f"[{' '.join(map(edn, value))}]"
    return "nil" if value is None else json.dumps(value)


def in_turn(*operations):
    """Events for operations of (process, f, argument, result) that do not overlap."""
    return [
        event
        for process, f, argument, result in operations
        for event in ((process, "invoke", f, argument), (process, "ok", f, result))
    ]


def edn_lines(events):
    return "".join(f"{{:process {p}, :type :{t}, :f :{f}, :value {edn(v)}}}\n" for p, t, f, v in events)


def json_lines(events):
    return "".join(json.dumps({"process": p, "type": t, "f": f, "value": v}) + "\n" for p, t, f, v in events)


def log_lines(events, prefix=""):
    return "".join(f"{prefix}{p}\t:{t}\t:{f}\t{edn(v)}\n" for p, t, f, v in events)


FRESH = in_turn((0, "write", 1, 1), (0, "write", 2, 2), (1, "read", None, 2))
STALE = in_turn((0, "write", 1, 1), (0, "write", 2, 2), (1, "read", None, 1))
FRESH_READ, STALE_READ = edn_lines(FRESH), edn_lines(STALE)

# `next` returns 1, 2, 3 and so on.
TICKETS = r"""
#include <hairspring/history.h>
#include <stdio.h>
#include <stdlib.h>

static bool step(void *state, const hs_history *history, const hs_history_op *operation) {
    int64_t *last = state;
    if (hs_datum_is(history, operation->function, "abort")) {
        fputs("giving up\n", stderr);
        abort();
    }
    while (hs_datum_is(history, operation->function, "spin"))
        continue;
    ++*last;
    return operation->outcome != HS_HISTORY_OK || hs_datum_as_integer(history, operation->result) == *last;
}

const hs_history_model hairspring_history_model = {
    .version = HS_HISTORY_VERSION, .state_size = sizeof(int64_t), .step = step,
};
"""


def tickets(*numbers):
    return edn_lines(in_turn(*[(0, "next", None, number) for number in numbers]))


def build_queue_example(hs):
    for name in ("queue.cpp", "hairspring.toml"):
        hs.write(name, (REPOSITORY / "docs/examples/concurrent-queue" / name).read_text())
    (described,) = PREFIX.rglob("hairspring-sdk.pc")
    asked = ["pkg-config", "--cflags", "--libs", described]
    flags = subprocess.run(asked, check=True, capture_output=True, text=True).stdout.split()
    subprocess.run(["c++", "-g", "-pthread", "-o", "queue", "queue.cpp", *flags], cwd=hs.dir, check=True)
    give_to_user(hs.dir / "queue")
