# SPDX-License-Identifier: Apache-2.0
"""MCP clients that show the wire. Each holds every tool's result to the schema that the server declares."""

import contextlib
import itertools
import json
import subprocess

import jsonschema
from gateways import serve
from harness import REPOSITORY, give_to_user

STATELESS, HANDSHAKE, ORIGINAL = "2026-07-28", "2025-11-25", "2025-06-18"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
ENDLESS = {"target": "pubsub-atomic", "max_steps": 2**62, "max_trials": 2**31, "wall_secs": 300}

BANK = (REPOSITORY / "docs/examples/bank/bank.c").read_text()
FIXED_BANK = BANK.replace("fixed ? withdraw_fixed : withdraw,", "fixed ? withdraw : withdraw_fixed,")
BANK_TARGET = '[target.bank]\nkind = "process"\ncommand = ["./bank"]\n'


def build(hs, name, source):
    hs.write(f"{name}.c", source)
    subprocess.run(["cc", "-g", "-pthread", "-o", name, f"{name}.c"], cwd=hs.dir, check=True)
    give_to_user(hs.dir / name)


class Agent:
    """A subclass has exchange(message), which yields what the server says about a request, the reply last."""

    def __init__(self, revision):
        self.revision, self.ids, self.notifications = revision, itertools.count(1), []
        if revision != STATELESS:
            client = {"name": "tests", "version": "1"}
            self.hello = self.ask("initialize", protocolVersion=revision, capabilities={}, clientInfo=client)
            self.notify("notifications/initialized")
        self.tools = {tool["name"]: tool for tool in self.ask("tools/list")["tools"]}

    def message(self, method, _meta=None, **params):
        meta = {VERSION_KEY: STATELESS, CAPABILITIES_KEY: {}} if self.revision == STATELESS else {}
        meta |= _meta or {}
        params |= {"_meta": meta} if meta else {}
        return {"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params}

    def reply_to(self, message):
        *self.notifications, reply = self.exchange(message)
        assert (reply["jsonrpc"], reply["id"]) == ("2.0", message["id"])
        return reply

    def ask(self, method, **params):
        reply = self.reply_to(self.message(method, **params))
        assert "result" in reply, reply
        assert reply["result"].get("resultType") == ("complete" if self.revision == STATELESS else None)
        return reply["result"]

    def error(self, method, **params):
        return self.reply_to(self.message(method, **params))["error"]

    def attempt(self, tool, _meta=None, **arguments):
        """Whether it was refused, and what it said."""
        result = self.ask("tools/call", name=tool, arguments=arguments, _meta=_meta)
        (block,) = result["content"]
        assert json.loads(block["text"]) == result["structuredContent"]
        assert len(block["text"].encode()) <= 64 << 10
        jsonschema.Draft202012Validator(self.tools[tool]["outputSchema"]).validate(
            result["structuredContent"]
        )
        return result["isError"], result["structuredContent"]

    def call(self, tool, **arguments):
        refused, said = self.attempt(tool, **arguments)
        assert not refused, said
        return said

    def refusal(self, tool, **arguments):
        refused, said = self.attempt(tool, **arguments)
        assert refused, said
        return said

    def find(self, target, **more):
        """The record of a run's first failure."""
        return self.call("start_run", target=target, seed=1, wait=True, **more)["failures"][0]

    def states(self):
        return [run["state"] for run in self.call("list_runs", limit=100)["runs"]]


class StdioAgent(Agent):
    def __init__(self, process, revision):
        self.process = process
        super().__init__(revision)

    def send(self, message):
        self.process.stdin.write(json.dumps(message) + "\n")
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def notify(self, method, **params):
        self.send({"jsonrpc": "2.0", "method": method, "params": params})

    def exchange(self, message):
        self.send(message)
        while "method" in (said := self.receive()):
            yield said
        yield said


class HttpAgent(Agent):
    def __init__(self, gateway, revision=STATELESS, token=None):
        self.gateway, self.token, self.session = gateway, token, None
        super().__init__(revision)

    def send(self, message, headers=None):
        """Returns the reply, unread. A header set to None is left out."""
        usual = {"Accept": "application/json, text/event-stream", "Mcp-Session-Id": self.session}
        if message["method"] != "initialize" or self.revision == STATELESS:
            usual["MCP-Protocol-Version"] = self.revision
        if self.revision == STATELESS:
            params = message["params"]
            usual |= {"Mcp-Method": message["method"], "Mcp-Name": params.get("name", params.get("uri"))}
        given = {name: value for name, value in (usual | (headers or {})).items() if value is not None}
        return self.gateway.send("POST", "/mcp", message, token=self.token, headers=given)

    def notify(self, method, **params):
        with self.send({"jsonrpc": "2.0", "method": method, "params": params}) as reply:
            assert (reply.status, reply.read()) == (202, b"")

    def exchange(self, message):
        with self.send(message) as reply:
            self.session = reply.headers.get("Mcp-Session-Id", self.session)
            yield from messages_of(reply)


def messages_of(reply):
    if reply.headers["Content-Type"] == "text/event-stream":
        yield from (json.loads(line.removeprefix(b"data: ")) for line in reply if line.startswith(b"data: "))
    else:
        assert reply.headers["Content-Type"] == "application/json"
        yield json.load(reply)


@contextlib.contextmanager
def over_stdio(hs, revision=STATELESS, args=(), **more):
    """It must exit cleanly once its input ends, with nothing more to say."""
    with hs.start("mcp", *args, stdin=subprocess.PIPE, **more) as process:
        try:
            yield StdioAgent(process, revision)
            if process.returncode is None:
                assert process.communicate(timeout=30) == ("", "")
            assert process.returncode == 0
        finally:
            process.kill()


@contextlib.contextmanager
def over_http(hs, revision=STATELESS):
    with serve(hs, "--max-confirmations", 1) as gateway:
        yield HttpAgent(gateway, revision)
