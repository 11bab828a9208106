# SPDX-License-Identifier: Apache-2.0
"""What the web UI needs of the build. tests/web drives it in a browser."""

from gateways import serve
from harness import REPOSITORY

UI = REPOSITORY / "daemon/gateway/ui"
NOT_SERVED = {"meson.build", "tsconfig.json", "types.js"}


def test_every_file_of_the_ui_is_built_in(hs):
    files = [path for path in UI.rglob("*") if path.is_file() and path.name not in NOT_SERVED]
    assert files
    with serve(hs) as gateway:
        for path in files:
            assert gateway.request("GET", f"/{path.relative_to(UI)}", expect=200).body == path.read_bytes()
