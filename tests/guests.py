# SPDX-License-Identifier: Apache-2.0
"""Builds the programs that the engine is tried on: our own races, and the shared guests if present."""

import csv
import os
import re
import shlex
import shutil
import subprocess

import pytest
from harness import REPOSITORY, SHARED

RACES = REPOSITORY / "tests/guests/races"
SHARED_GUESTS = SHARED / "data/guests"

COMPILERS = {
    ".c": ["cc", "-O2", "-pthread"],
    ".cpp": ["c++", "-std=c++17", "-O2", "-pthread"],
    ".rs": ["rustc", "--edition", "2021", "-O"],
}


def build(hs, source, *flags):
    """Compiles a file that is in the project, and returns the command that runs it."""
    path = hs.dir / source
    subprocess.run([*COMPILERS[path.suffix], path.name, *flags, "-o", path.stem], cwd=path.parent, check=True)
    return f"./{path.stem}"


def go_version():
    return tuple(map(int, re.findall(r"\d+", subprocess.getoutput("go env GOVERSION"))[:2]))


def build_race(hs, source, *flags):
    for name in (source, "race.h"):
        hs.write(name, (RACES / name).read_bytes())
    return build(hs, source, *flags)


def build_main(hs, body, above="", name="program"):
    """A C program from the body of its main function."""
    headers = "fcntl pthread signal stdio stdlib string sys/mman sys/syscall sys/wait time unistd"
    includes = "".join(f"#include <{header}.h>\n" for header in headers.split())
    hs.write(f"{name}.c", f"{includes}{above}\nint main(int argc, char **argv) {{\n{body}\n}}\n")
    return build(hs, f"{name}.c", "-g", "-w", "-D_GNU_SOURCE")


def manifest(role):
    if not SHARED_GUESTS.exists():
        return []
    with (SHARED_GUESTS / "manifest.tsv").open() as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if row["role"] == role]


def each_shared(role):
    absent = pytest.param(None, marks=pytest.mark.skip(reason=f"{SHARED_GUESTS} is absent"))
    return [pytest.param(row, id=row["name"]) for row in manifest(role)] or [absent]


def build_shared(hs, row):
    """Returns the guest's command, as a list."""
    words = shlex.split(row["build"]) if row["build"] != "-" else []
    command = [word.replace("$OUT", ".").replace("$SRC", ".") for word in shlex.split(row["run"])]
    compiler = next((word for word in words if "=" not in word), None)
    for tool, path in ((compiler, None), (command[0], hs.env["PATH"])):
        if tool and "/" not in tool and not shutil.which(tool, path=path):
            pytest.skip(f"{tool} is not installed")
    for source in SHARED_GUESTS.glob(f"{row['name']}.*"):
        hs.write(source.name, source.read_bytes())
    if words:
        env = os.environ | {"SRC": ".", "OUT": "."}
        subprocess.run(row["build"], shell=True, cwd=hs.dir, env=env, check=True)
    return command
