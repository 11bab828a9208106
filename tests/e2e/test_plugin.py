# SPDX-License-Identifier: Apache-2.0
"""The Claude Code plugin: its server starts, and its skill tells the truth about it."""

import json
import re
import subprocess
import textwrap

import yaml
from agents import BANK, FIXED_BANK, HANDSHAKE, StdioAgent, build
from harness import NEEDS_ENGINE, REPOSITORY

PLUGIN = REPOSITORY / "packaging/plugin"
_, HEAD, SKILL = (PLUGIN / "skills/hairspring/SKILL.md").read_text().split("---\n", 2)


def start_server(hs):
    (server,) = json.loads((PLUGIN / ".mcp.json").read_text())["mcpServers"].values()
    return hs.start(*server["args"], program=server["command"], stdin=subprocess.PIPE)


def test_the_manifest_has_this_version(hs):
    manifest = json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())
    assert hs.run("--version").stdout.split()[:2] == [manifest["name"], manifest["version"]]
    assert yaml.safe_load(HEAD)["name"] == manifest["name"]


def test_the_skill_names_only_tools_arguments_and_fields_that_exist(hs):
    with start_server(hs) as process:
        tools = StdioAgent(process, HANDSHAKE).tools
    calls = re.findall(r"`(\w+)\((.*?)\)`", SKILL)
    assert {"start_run", "get_failure", "replay_bundle"} <= {tool for tool, _ in calls}
    for tool, arguments in calls:
        assert set(arguments.split(", ")) <= set(tools[tool]["inputSchema"]["properties"])
    assert set(re.findall(r"`([a-z]+_[a-z_]+)`", SKILL)) <= set(re.findall(r"\w+", json.dumps(tools)))


@NEEDS_ENGINE
def test_the_skills_steps_lead_to_a_checked_fix(hs):
    with start_server(hs) as process:
        agent = StdioAgent(process, HANDSHAKE)
        hs.write("hairspring.toml", textwrap.dedent(re.search(r"```toml\n(.*?)```", SKILL, re.S)[1]))
        build(hs, "bank", BANK)
        (failure,) = agent.call("start_run", target="bank", wall_secs=30, seed=1)["failures"]
        assert agent.call("get_failure", failure_id=failure["id"])["steps"][0]["location"]["file"] == "bank.c"
        build(hs, "bank", FIXED_BANK)
        verdict = agent.call("replay_bundle", bundle_hash=failure["bundle_hash"], max_trials=100)["verdict"]
    assert verdict == "no_longer_found"
    assert f"| `{verdict}` |" in SKILL
