# SPDX-License-Identifier: Apache-2.0
"""The two Hermits that tests run, a real one and a stand-in, and the Rust Hairspring's bundles."""

import json
import os
import shutil
import struct

import pytest
from harness import REPOSITORY
from probing import Sandbox

GUESTS = REPOSITORY / "tests/guests/hermit"
REAL = os.environ.get("HAIRSPRING_HERMIT")
NEEDS_REAL = pytest.mark.skipif(not REAL, reason="HAIRSPRING_HERMIT names no Hermit")
PINNED = {"PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C", "LC_ALL": "C", "TZ": "UTC"}


def install(hs, kind):
    """Gives the project's commands the real Hermit or the stand-in, and returns its path."""
    path = os.path.abspath(REAL) if kind == "real" else shutil.copy(GUESTS / "stand-in", hs.root / "stand-in")
    hs.env["HAIRSPRING_HERMIT"] = str(path)
    return path


def prepare(hs, kind):
    Sandbox(hs).require("namespaces", "seccomp")
    install(hs, kind)
    return hs


def target_text(command, keys=""):
    """The target "t". A command that is one string is a shell script."""
    words = ["sh", "-c", command] if isinstance(command, str) else command
    backend = "" if "backend" in keys else 'backend = "hermit"'
    return f'[target.t]\nkind = "process"\ncommand = {json.dumps(words)}\n{backend}\n{keys}\n'


def define(hs, command, keys=""):
    hs.write("hairspring.toml", target_text(command, keys))


def fnv(data):
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value


def output_hash(code, stdout):
    end = 512 << 10
    if len(stdout) > 2 * end:
        lost = stdout[end:-end]
        stdout = stdout[:end] + stdout[-end:] + b"omitted" + struct.pack("<QQ", len(lost), fnv(lost))
    return f"{fnv(struct.pack('<ii', code, -1) + stdout):016x}"


def rust_bundle(hs, seed, params):
    lines = ["hairspring-bundle v2", f"seed={seed}", "build=0.1.0", "target=t", "backend=hermit"]
    lines += [f"param.{name}={value}" for name, value in sorted(({"sched_seed": seed} | params).items())]
    return hs.write("rust.hairspring", "\n".join([*lines, "path=", ""]))


def params_of(bundle):
    lines = (line.removeprefix("param.") for line in bundle.splitlines() if line.startswith("param."))
    return dict(line.split("=", 1) for line in lines)
