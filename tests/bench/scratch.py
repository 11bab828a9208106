# SPDX-License-Identifier: Apache-2.0
"""A project for one benchmark, which is gone with its daemon afterwards."""

import contextlib
import tempfile
from pathlib import Path

from harness import Project


@contextlib.contextmanager
def project():
    with tempfile.TemporaryDirectory(prefix="hs-bench-") as folder:
        Path(folder).chmod(0o755)
        hs = Project(Path(folder) / "bench", "project")
        try:
            yield hs
        finally:
            hs.close()
