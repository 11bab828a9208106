# SPDX-License-Identifier: Apache-2.0
"""A benchmark reports through row(). Run as a program, this runs them all and prints one table."""

import json
import subprocess
import sys
from pathlib import Path


def row(name, measured, target, met):
    """measured and target are for people, with their units: "11.2x", "at least 8x"."""
    print(json.dumps([name, str(measured), str(target), "yes" if met else "NO"]), flush=True)


def rows_of(script):
    print(f"==> {script.name}", flush=True)
    done = subprocess.run([sys.executable, script], stdout=subprocess.PIPE, text=True)
    for line in done.stdout.splitlines():
        if line.startswith('["'):
            yield json.loads(line)
        else:
            print(line)
    if done.returncode != 0:
        yield [script.name, f"exit {done.returncode}", "runs to its end", "NO"]


def main(names):
    folder = Path(__file__).parent
    scripts = [folder / f"bench_{name}.py" for name in names] or sorted(folder.glob("bench_*.py"))
    rows = [cells for script in scripts for cells in rows_of(script)]
    table = [["Benchmark", "Measured", "Target", "Met"], *rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        print("  ".join(map(str.ljust, cells, widths)).rstrip())
    return 0 if rows and all(cells[-1] == "yes" for cells in rows) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
