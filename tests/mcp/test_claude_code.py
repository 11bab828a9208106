# SPDX-License-Identifier: Apache-2.0
"""Claude Code's own command line takes the plugin. It runs with an empty home, no account and no network."""

import os
import shutil
from pathlib import Path

from harness import REPOSITORY

CLIENTS = Path(os.environ["HAIRSPRING_TEST_MCP_CLIENTS"])


def test_the_plugin_is_valid_and_installs(hs):
    # Copies, since the tests' user may be unable to read the checkout.
    program = shutil.copy(next(CLIENTS.glob("node_modules/@anthropic-ai/claude-code-*/claude")), hs.root)
    plugin = shutil.copytree(REPOSITORY / "packaging/plugin", hs.root / "plugin")
    env = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "TMPDIR": str(hs.home)}

    def claude(*args):
        return hs.run("--map-current-user", "--net", program, *args, program="unshare", env=env).stdout

    for manifest in ("plugin.json", "marketplace.json"):
        claude("plugin", "validate", "--strict", plugin / ".claude-plugin" / manifest)
    claude("plugin", "marketplace", "add", plugin)
    claude("plugin", "install", "hairspring@hairspring")
    details = claude("plugin", "details", "hairspring")
    assert "Skills (1)  hairspring" in details
    assert "MCP servers (1)  hairspring" in details
