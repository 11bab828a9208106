# SPDX-License-Identifier: Apache-2.0
"""Each SDK, installed as a user would, against protocol/sdk/vectors.json. Hairspring takes no part."""

import json
import os
import re
import subprocess

import pytest
import sdk_calls
import sdks
from harness import REPOSITORY, SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="the SDKs are built alike in the plain stage")

VECTORS = json.loads((REPOSITORY / "protocol/sdk/vectors.json").read_text())
REQUESTS = ("choose", "buggify")
PLACE = re.compile(r',"loc":(\{[^}]*\})')

# A byte that is not UTF-8 in C and Go, and half a surrogate pair in the others. Rust's text cannot be broken.
BROKEN = {"kind": "event", "name": "a\udcffb"}
CHOICES = VECTORS["seeded"][0]["calls"]
LINES = [vector["event"] for vector in VECTORS["lines"]]


class Program:
    """Its cases are each entry of "lines", then the calls of "seeded", then everything, then BROKEN."""

    SEEDED, EVERYTHING, BROKEN = range(len(LINES), len(LINES) + 3)

    def __init__(self, clone, language, scratch):
        self.language = language
        self.channel, self.device = scratch / "channel", scratch / "device"
        cases = [[event] for event in LINES] + [CHOICES, LINES] + [[BROKEN]] * (language != "rust")
        source, self.first_lines = sdk_calls.program(language, cases)

        def fill(folder):
            (folder / "project").mkdir()
            command = sdks.build(clone, language, folder / "project", source)
            (folder / "command").write_text(json.dumps(command))

        folder = clone.once(f"vectors-{language}", fill)
        self.project, self.command = folder / "project", json.loads((folder / "command").read_text())

    def run(self, which, **variables):
        """Returns the results of its choices. It leaves its lines in self.sent, and its id in self.pid."""
        self.channel.unlink(missing_ok=True)
        variables = {"channel": self.channel} | variables
        env = os.environ | {f"HAIRSPRING_{name.upper()}": str(value) for name, value in variables.items()}
        command = [*self.command, str(which)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen(command, cwd=self.project, env=env, text=True, **pipes) as process:
            output = process.stdout.read()
        assert process.returncode == 0, output
        self.pid = process.pid
        self.sent = self.channel.read_bytes().decode().split("\n")[:-1] if self.channel.exists() else None
        return [int(json.loads(word)) for word in output.lower().split()]

    def ask(self, which, reply):
        """A plain file stands for the device: the request overwrites the padding, and the reply follows."""
        request = VECTORS["lines"][which]["line"].encode() + b"\n"
        self.device.write_bytes(b"?" * len(request) + reply)
        (result,) = self.run(which, choices=self.device, seed=5)
        assert self.device.read_bytes() == request + reply
        return result

    def without_place(self, line, which):
        """The line less its location, or None if that is not the case's call."""
        place = json.loads(PLACE.search(line)[1])
        if place["line"] != self.first_lines[which]:
            return None
        assert (self.project / place["file"]).samefile(self.project / sdks.SOURCES[self.language])
        function = sdk_calls.FUNCTIONS.get(self.language)
        assert list(place.items())[1:] == [("line", place["line"])] + [("func", function)] * bool(function)
        return PLACE.sub("", line)


@pytest.fixture(params=[sdks.case(language) for language in sdks.SOURCES])
def program(request, clone, tmp_path):
    return Program(clone, request.param, tmp_path)


def test_events_are_the_bytes_of_the_vectors(program):
    for which, vector in enumerate(VECTORS["lines"]):
        event = vector["event"]
        if event["kind"] in REQUESTS:
            continue
        program.run(which)
        sent = [line for line in program.sent if f'"kind":"{event["kind"]}"' in line]
        if "count" in event:
            sent = sent[1:]
        elif event["kind"] in ("declare", "assert"):
            sent = list(filter(None, (program.without_place(line, which) for line in sent)))
        assert sent == [PLACE.sub("", vector["line"])]


def test_requests_are_the_bytes_of_the_vectors(program):
    for which, event in enumerate(LINES):
        if event["kind"] in REQUESTS:
            highest = event.get("n", 2) - 1
            assert program.ask(which, b"%d\n" % highest) == highest


def test_a_reply_that_is_no_answer_gives_the_default(program):
    which = next(which for which, event in enumerate(LINES) if event.get("n") == 3)
    assert [program.ask(which, reply) for reply in (b"", b"3\n", b"-1\n", b"x\n")] == [0] * 4
    assert not any(program.run(program.SEEDED, choices=program.device / "absent", seed=5))


def mix(z):
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def seeded_results(seed, pid):
    """The rule in docs/events.md. A test cannot pick its process id, so this carries the vectors over."""
    k = 0
    for call in CHOICES:
        site = 0xCBF29CE484222325
        for byte in call["id"].encode():
            site = (site ^ byte) * 0x100000001B3 % 2**64
        site ^= int(seed)
        k += call.get("n", 2) >= 2
        draw = mix(((site ^ pid << 32) + k * 0x9E3779B97F4A7C15) % 2**64)
        yield draw % call["n"] if "n" in call else mix(site) % 2 and draw % 1000 < call.get("permille", 250)


def test_choices_follow_the_seed(program):
    for vector in VECTORS["seeded"]:
        assert list(seeded_results(vector["seed"], vector["pid"])) == [c["result"] for c in vector["calls"]]
        results = program.run(program.SEEDED, seed=vector["seed"])
        assert results == list(seeded_results(vector["seed"], program.pid))
        assert all('"kind":"declare"' in line for line in program.sent)
    for seed in ("", "-1", "+5", "5x", 2**64):
        assert program.run(program.SEEDED, seed=seed) == [0] * len(CHOICES), seed


def test_it_does_nothing_when_off(program):
    program.device.write_text("")
    for off in ({"channel": ""}, {"events": "off"}, {"channel": program.device / "absent"}):
        assert program.run(program.SEEDED, seed=5, **off) == [0] * len(CHOICES)
        assert not any(program.run(program.EVERYTHING, choices=program.device, **off))
        assert program.sent is None and program.device.read_text() == ""


@pytest.mark.parametrize(
    "program", [sdks.case(name) for name in sdks.SOURCES if name != "rust"], indirect=True
)
def test_broken_text_is_mended(program):
    program.run(program.BROKEN)
    assert program.sent[-1] == 'HAIRSPRING_EVENT {"v":2,"kind":"event","name":"a\ufffdb"}'
