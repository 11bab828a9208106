# SPDX-License-Identifier: Apache-2.0
"""hairspringd as a target of the native engine; tests/guests/self/self.h says how it is judged."""

import json
import subprocess
from pathlib import Path

from harness import BUILD, DAEMON, NEEDS_BUILD, NEEDS_ENGINE, NEEDS_PLAIN_ENGINE, PREFIX, REPOSITORY

MARKS = [
    NEEDS_ENGINE,
    NEEDS_PLAIN_ENGINE,
    NEEDS_BUILD,
]
DISK_FAULTS = ["power_loss", "io_error", "disk_full"]


def prepare(hs, store, kinds=DISK_FAULTS, syncs=True):
    """Makes the target `daemon`. Faults come early, so with a "new" store most hit its making."""
    hs.write("self", (Path(BUILD) / "tests/unit/daemon/self").read_bytes()).chmod(0o755)
    state = hs.dir / store / "state"
    if store == "used":
        for command in "results", "shutdown":
            hs.run(command, env={"HAIRSPRING_STATE_DIR": str(state)})
    env = f'HAIRSPRING_STATE_DIR = "{state}"'
    if not syncs:
        shim = hs.dir / "no_sync.so"
        subprocess.run(["cc", "-shared", "-o", shim, REPOSITORY / "tests/guests/self/no_sync.c"], check=True)
        env += f', LD_PRELOAD = "{shim}"'
    hs.write(
        "hairspring.toml",
        f"""[target.daemon]
        kind = "process"
        command = ["./self", "work", "{DAEMON}"]
        recover = ["./self", "audit", "{DAEMON}"]
        faults.kinds = {json.dumps(kinds)}
        paths = ["{PREFIX}"]
        env = {{ {env} }}
        trial_timeout_secs = 120
        """,
    )


def met(outcome):
    """The properties that were true in some trial."""
    return {row["guest"]["id"] for row in outcome["properties"] if row["trials_true"]}
