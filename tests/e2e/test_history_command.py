# SPDX-License-Identifier: Apache-2.0
"""`hairspringctl history`: what it reads, what it prints, and the ways in which it is reached."""

import gzip
import json
import re
import signal
from xml.etree import ElementTree

import msgpack
import pytest
from daemons import connect, start, status
from gateways import TOKENS, serve, write_tokens
from harness import PREFIX, wait_for
from histories import (
    FRESH,
    FRESH_READ,
    STALE,
    STALE_READ,
    TICKETS,
    edn_lines,
    in_turn,
    json_lines,
    log_lines,
    tickets,
)

NOTATIONS = {
    "edn lines": edn_lines,
    "edn vector": lambda events: f"; a comment\n[{edn_lines(events)}]",
    "edn list on one line": lambda events: f"({edn_lines(events)})".replace("\n", " "),
    "records": lambda events: edn_lines(events).replace("{", "#jepsen.history.Op{:index 7, :time nil "),
    "errors": lambda events: edn_lines(events).replace(
        "}", r' #_ :x :error [#object[a.B 0x1f "}"] #error {:at [f$g 1/2]} \} #"\d" ##NaN 1.5M]}'
    ),
    "nemesis": lambda events: (
        "{:process :nemesis, :type :info, :f :cut, :value #{:n1}}\n" + edn_lines(events)
    ),
    "windows": lambda events: "\ufeff" + edn_lines(events).replace("\n", "\r\n"),
    "json lines": lambda events: '{"process":"nemesis","type":"info","f":"cut"}\n' + json_lines(events),
    "json": lambda events: json.dumps([*map(json.loads, json_lines(events).splitlines())], indent=2),
    "history.txt": lambda events: ":nemesis\t:info\t:cut\tnil\tno\nleader\n" + log_lines(events),
    "old log": lambda events: log_lines(events, "INFO  jepsen.util - ").replace("\t", "   "),
    "new log": lambda events: (
        "[main] jepsen.core: Running\n"
        + log_lines(events, "2024-05-01 10:00:00,000{GMT}\tINFO\t[jepsen worker 0] jepsen.print: ")
        + "{:valid? false,\n :op {:process 3,\n  :type :ok}}\n"
    ),
}

INVOKE = "{:process 0, :type :invoke, :f :write, :value 1}\n"
JSON_INVOKE = '{"process": 0, "type": "invoke", "f": "write", "value": 1}'
MALFORMED = {
    "\n{:process 0, :type :ok, :f :read}": "line 2: process 0 completes an operation that it did not invoke",
    INVOKE * 2: "line 2: process 0 invokes an operation while the one of line 1 is open",
    INVOKE + "{:process 0, :type :done}": "line 2: 'type' must be invoke, ok, fail or info, not :done",
    INVOKE + "{:type :ok}": "line 2: the operation has no 'process'",
    '{:process "c1", :type :invoke}': "line 1: 'process' must be an integer or nemesis, not \"c1\"",
    "{:process 0, :type :invoke}": "line 1: the operation has no 'f'",
    "{:process 0, :process 1}": "line 1: the operation has 'process' twice",
    "{:process 0, :type}": "line 1: the operation has a key with no value",
    INVOKE.replace("}", " :time 1.5}"): "line 1: 'time' must be a whole number of nanoseconds, not 1.5",
    INVOKE.replace("}", "") + INVOKE: "line 1: this operation has no } before the next begins",
    "\n[" + INVOKE: "line 2: this [ is never closed",
    INVOKE + '{:value "a\n\n': 'line 2: this " is never closed',
    "{:value [1\n2}": "line 2: } does not close the [ of line 1",
    "{:value #{1 1}}": "line 1: this set has an element twice",
    "{:value [1 2 ...]}": "line 1: '...' stands for items that were not printed",
    "{:value 1x}": "line 1: expected a number, not '1x}'",
    "{:value " + "[" * 100_000: "line 1: a value nests deeper than the limit of 64",
    "{:value " + "#a " * 100_000: "a value nests deeper than the limit of 64",
    '{"value": ' + "[" * 100_000: "line 1: a value nests deeper than the limit of 64",
    f"[{JSON_INVOKE}\n{JSON_INVOKE}]": "line 2: expected a comma or ]",
    f"[{JSON_INVOKE},\n]": "line 2: expected an operation",
    f"[{JSON_INVOKE}]\n[]": "line 2: expected nothing after the history",
    f"[{JSON_INVOKE},{' ' * 300}7]": "line 1, byte 361: expected an operation",
    "0\t:invoke\t:read\tnil\n0\t:ok\t:read\n": "line 2: expected a process, a type, a function and a value",
    "0\t:invoke\t:cas\t[1 2\n0\t:ok\t:cas\t1x\n": "line 1: the value is not closed on its line",
    "jepsen.util - 0 :invoke :read nil\njepsen.util - :c1 :ok :read 7": "line 2: 'process' must be",
    "0 :invoke :read nil\n0 :fail :read nil no\nc1 :ok :read 7": "line 3: 'process' must be an integer",
    "0 :invoke :write two words": "line 1: expected the end of the line after the value, not ' words'",
    "process,type\n\x1b[2J": "line 1: expected a history in EDN or JSON, or a log with Jepsen's operations",
    INVOKE.encode("utf-16"): "line 1: the text is UTF-16",
    gzip.compress(INVOKE.encode()): "line 1: this is compressed with gzip",
    INVOKE + "\0": "line 2: there is a NUL byte",
    log_lines(STALE).replace("\n", "\r"): "line 1: the lines end in CR alone",
}


def check(hs, texts, *options, model="register", expect, **more):
    """The reports of one command for all the texts."""
    names = [hs.write(f"h{index}", text).name for index, text in enumerate(texts)]
    done = hs.run("history", *names, "--model", model, "--format", "json", *options, expect=expect, **more)
    reports = json.loads(done.stdout)
    assert [report["name"] for report in reports] == names
    return reports


def verdicts(reports):
    return [report["verdict"] for report in reports]


def test_every_notation_gives_the_same_report(hs):
    reports = check(
        hs, [spell(events) for spell in NOTATIONS.values() for events in (FRESH, STALE)], expect=1
    )
    for name, valid, invalid in zip(NOTATIONS, reports[::2], reports[1::2], strict=True):
        assert verdicts([valid, invalid]) == ["valid", "invalid"], name
        shown = invalid["explanation"]
        steps = [(each["f"], each.get("argument"), each.get("result")) for each in shown["operations"]]
        assert steps == [("write", "1", None), ("write", "2", None), ("read", None, "1")], name
        assert (shown["culprit"], shown["could_return"]) == (2, ["2"]), name


def test_malformed_input_gets_its_line_and_cause_and_stops_no_other_file(hs):
    *errors, last = check(hs, [*MALFORMED, FRESH_READ], expect=2)
    for report, wanted in zip(errors, MALFORMED.values(), strict=True):
        assert report["verdict"] == "error" and wanted in report["message"], wanted
    assert last["verdict"] == "valid"


def test_values_are_equal_only_if_they_mean_the_same(hs):
    def written_then_read(written, read):
        return (
            edn_lines(in_turn((0, "write", 8, 8), (0, "read", None, 9)))
            .replace("8", written)
            .replace("9", read)
        )

    alike = [(r'"\u00e6\ud83d\ude00"', '"\u00e6\U0001f600"'), ("(1 +2N)", "[1 2]"), ("#{1 2}", "#{2 1}")]
    unlike = [("1", "1.0"), ("1" * 30, "1" * 31), (r'"\ud800"', r'"\ud801"'), (":a", '"b"'), ("-1", "1")]
    unlike += [(":a-same-ending", ":b-same-ending"), (":abcdefgh", ":zabcdefgh")]
    reports = check(hs, [written_then_read(*pair) for pair in alike + unlike], expect=1)
    assert verdicts(reports) == ["valid"] * len(alike) + ["invalid"] * len(unlike)


def test_independent_keys(hs):
    def keyed(last_read):
        writes = [(0, "write", ["x", 1], ["x", 1]), (0, "write", ["y", 2], ["y", 2])]
        return edn_lines(in_turn(*writes, (1, "read", ["x", None], ["x", last_read])))

    pairs_as_values = edn_lines(in_turn((0, "write", [1, 2], [1, 2]), (0, "read", None, [1, 2])))
    unpaired_result = edn_lines(in_turn((0, "write", [1, 2], [1, 2]), (0, "read", [1, None], 2)))
    reports = check(hs, [keyed(1), keyed(2), pairs_as_values, unpaired_result], expect=2)
    seen = [(report["verdict"], report["key_count"], report["key"]) for report in reports]
    assert seen == [("valid", 2, None), ("invalid", 2, '"x"'), ("valid", 1, None), ("error", 0, None)]
    assert reports[-1]["message"] == "line 4: with independent keys, 'value' must be [key value]"

    writes = edn_lines(in_turn((0, "write", [1, 5], [1, 5]), (0, "write", [2, 5], None)))
    split, unpaired = check(hs, [writes, FRESH_READ], "--independent", expect=2)
    assert split["key_count"] == 2 and check(hs, [writes], expect=3)[0]["key_count"] == 1
    assert unpaired["message"] == "line 1: with independent keys, 'value' must be [key value]"


def test_the_options_reach_the_checker(hs):
    check(hs, [STALE_READ], "--consistency", "sequential", expect=0)
    assert check(hs, [STALE_READ], "--no-explain", expect=1)[0]["explanation"] is None
    first_read = edn_lines(in_turn((0, "read", None, 7)))
    check(hs, [first_read], expect=1)
    check(hs, [first_read], "--initial", "7", expect=0)

    late = edn_lines(in_turn((0, "add", 1, 1), (1, "read", None, []), (1, "read", None, [1])))
    timed = "".join(f"{line[:-1]}, :time {n * 5_000_000}}}\n" for n, line in enumerate(late.splitlines()))
    assert check(hs, [timed], model="set-full", expect=0)[0]["set_full"]["stable_latency_ms"]["max"] == 5
    (stale,) = check(hs, [timed], "--linearizable", model="set-full", expect=1)[0]["set_full"]["stale"]
    assert stale == {"element": "1", "add_line": 1, "read_line": 3, "latency_ms": 5}
    check(hs, [late.replace("}", ", :time 5}", 1)], "--linearizable", model="set-full", expect=1)


def test_no_verdict_is_never_valid(hs):
    assert [report["reason"] for report in check(hs, ["", "[]"], expect=3)] == ["nothing-to-judge"] * 2
    writers = [(p, stage, "write", p) for stage in ("invoke", "ok") for p in range(12)]
    hard = edn_lines(writers + in_turn((0, "read", None, 3), (0, "read", None, 4)))
    assert check(hs, [hard], "--budget-steps", 1, expect=3)[0]["reason"] == "steps"
    assert verdicts(check(hs, ["", STALE_READ, FRESH_READ], expect=1)) == ["unknown", "invalid", "valid"]


def test_a_history_that_any_system_would_pass_is_unknown(hs):
    idle = [
        "{:process :nemesis, :type :info, :f :cut}",
        edn_lines([(0, "invoke", "write", 1), (0, "fail", "write", 1)]),
    ]
    vacuous = [
        '{:process "c1", :type :info, :f :write}',
        "jepsen.util - :nemesis :info :cut nil\njepsen.util - {:process 0, :type :invoke}",
        edn_lines([(0, "invoke", "write", 1)]),
        edn_lines([(0, "invoke", "read", None), (0, "info", "read", None)]),
        edn_lines([*in_turn((0, "write", 1, 1)), (0, "invoke", "read", None), (0, "fail", "read", None)]),
        STALE_READ.replace(":value", ":val"),
    ]
    assert {report["reason"] for report in check(hs, idle + vacuous, expect=3)} == {"nothing-to-judge"}
    as_knossos = verdicts(check(hs, idle + vacuous, model="cas-register", expect=3))
    assert as_knossos == ["valid"] * len(idle) + ["unknown"] * len(vacuous)

    for model, blind, seeing in [
        ("cas-register", ("write", 1, 1), ("cas", [1, 2], [1, 2])),
        ("multi-register", ("txn", [["w", 1, 2]], None), ("txn", [["r", 1, None]], [["r", 1, 2]])),
        ("kv", ("append", "a", "a"), ("get", None, "a")),
        ("set", ("add", 1, 1), ("add", 1, False)),
        ("queue", ("enqueue", 1, 1), ("dequeue", None, 1)),
    ]:
        texts = [edn_lines(in_turn((0, *blind))), edn_lines(in_turn((0, *blind), (0, *seeing)))]
        assert verdicts(check(hs, texts, model=model, expect=3)) == ["unknown", "valid"], model


def test_an_ok_that_says_it_did_not_happen_is_an_error(hs):
    for model, f, value in [
        ("cas-register", "cas", [1, 2]),
        ("mutex", "acquire", None),
        ("queue", "enqueue", 1),
    ]:
        (report,) = check(hs, [edn_lines(in_turn((0, f, value, False)))], model=model, expect=2)
        assert "must complete as fail" in report["message"]


def test_a_completion_cannot_change_its_transaction(hs):
    changed = [[], [["w", 1, 3]], [["w", 9, 2]], [["r", 1, 2]]]
    texts = [edn_lines(in_turn((0, "txn", [["w", 1, 2]], done))) for done in changed]
    for report in check(hs, texts, model="multi-register", expect=2):
        assert "must have the steps of the invocation" in report["message"]


def test_the_command_offers_the_models_that_the_library_has(hs):
    hs.write("empty", "")
    message = hs.run("history", "empty", "--model", "regster", expect=2).stderr
    assert "did you mean 'register'?" in message
    for model in re.search(r"must be (.*), or a \.c", message)[1].split(", "):
        hs.run("history", "empty", "--model", model, expect=3)


def test_usage_errors(hs):
    hs.write("a.edn", FRESH_READ)
    for options, wanted in [
        ("a.edn", "--model is missing"),
        ("a.edn --model register --linearizable --consistency sequential", "contradict"),
        ("a.edn --model counter --consistency sequential", "counter"),
        ("a.edn --model register --initial [1", "the initial value: line 1: this [ is never closed"),
        ("a.edn --model absent.c", "absent.c: No such file"),
        ("- - --model register", "only once"),
        ("--html a.edn absent --model register", "looks like a history"),
        ("a.edn --model register --output sarif=x", "FORMAT is text, json or junit"),
        (". --model register", "Is a directory"),
    ]:
        assert wanted in hs.run("history", *options.split(), expect=2).stderr
    assert (hs.dir / "a.edn").read_text() == FRESH_READ


def test_each_report_keeps_text_as_text(hs):
    hostile = "</script><b>\x1b[2J\u202e&"
    hs.write("<b>.edn", edn_lines(in_turn((0, "write", 1, 1), (1, "read", None, hostile))))
    options = ["--model", "register", "--html", "page.html", "--output", "junit=r.xml"]
    done = hs.run("history", "<b>.edn", "absent", "-", *options, input=FRESH_READ, expect=2)
    assert re.search(r"^INVALID <b>.edn: .*\n(.*\n)+.*cannot be placed\nVALID standard input", done.stdout)
    assert done.stdout.endswith("3 histories: 1 valid, 1 invalid, 0 unknown, 1 error\n")
    assert done.stderr.startswith("error: absent: ")

    page = (hs.dir / "page.html").read_text()
    assert "<b>" not in page and page.count("</script>") == 2
    assert not re.search("[\x1b\u202e]", done.stdout + page)
    cases = ElementTree.parse(hs.dir / "r.xml").getroot()
    assert [(case.get("name"), case[0].tag) for case in cases] == [
        ("<b>.edn", "failure"),
        ("absent", "error"),
        ("-", "system-out"),
    ]


def test_more_files_and_larger_ones_than_a_call_holds(hs):
    assert verdicts(check(hs, [FRESH_READ, STALE_READ] * 600, expect=1)) == ["valid", "invalid"] * 600

    large = f"; {'x' * (7 << 20)}\n{STALE_READ}"
    outside = hs.home / "large.edn"
    outside.write_text(large)
    options = ["--model", "register", "--format", "json"]
    done = hs.run("history", outside, "-", *options, input=large, expect=1, env={"TMPDIR": str(hs.home)})
    assert [report["explanation"]["operations"][0]["line"] for report in json.loads(done.stdout)] == [2, 2]
    assert not list(hs.home.glob("hairspring-history.*"))


def test_a_model_of_ones_own(hs):
    hs.write("tickets.c", TICKETS)
    dying, endless = (edn_lines(in_turn((0, f, None, 1))) for f in ("abort", "spin"))
    texts = [tickets(1, 2), dying, tickets(1, 1), endless, tickets(1)]
    reports = check(hs, texts, "--budget-secs", 1, model="tickets.c", expect=2)
    assert verdicts(reports) == ["valid", "error", "invalid", "unknown", "valid"]
    assert reports[1]["message"] == f"the check died of signal {signal.SIGABRT.value}: giving up"

    hs.run("-shared", "-fPIC", f"-I{PREFIX}/include", "-o", "tickets.so", "tickets.c", program="cc")
    assert verdicts(check(hs, [tickets(1, 2), tickets(2)], model="tickets.so", expect=1)) == [
        "valid",
        "invalid",
    ]
    hs.write("other.c", "int other;")
    assert (
        "hairspring_history_model is missing"
        in hs.run("history", "h0", "--model", "other.c", expect=2).stderr
    )

    hs.write("endless", endless)
    with hs.start("history", "endless", "--model", "tickets.so") as waiting:
        wait_for(lambda: status(hs)["running"], "the check to start")
        waiting.send_signal(signal.SIGINT)
        assert waiting.wait(30) == 130


def test_a_path_or_a_models_file_needs_the_adhoc_right(hs):
    path, definition = str(hs.write("h", FRESH_READ)), {"name": "m", "kind": "sim", "sim": "m.c"}
    by_path, by_bytes = [{"path": path}], [{"bytes": FRESH_READ}]
    socket = start(hs)["socket"]
    with connect(socket) as client:
        assert (
            client.call("histories.check", histories=by_path, model="register")["outcome"]["status"]
            == "passed"
        )
        stale = client.call("histories.check", histories=[{"bytes": STALE_READ}], model="register")
        assert msgpack.unpackb(stale["outcome"]["histories"][0]["explanation"][4:])["culprit"] == 2
        assert "bad_request" in client.refusal("histories.check", histories=[{}], model="register")
    with connect(socket, drop_adhoc=True) as client:
        assert "forbidden" in client.refusal("histories.check", histories=by_path, model="register")
        assert "forbidden" in client.refusal("histories.check", histories=by_bytes, definition=definition)
        assert "bad_request" in client.refusal("histories.check", histories=by_bytes, model="m.c")


@pytest.fixture
def gateway(new_project):
    server = new_project()
    server.write("tickets.c", TICKETS)
    with serve(server, "--tokens-file", write_tokens(server), token=TOKENS["admin"]) as served:
        yield served


def test_a_server_checks_uploads_by_built_in_models_only(hs, gateway):
    remote, token = ["--server", gateway.url], {"HAIRSPRING_TOKEN": TOKENS["run"]}
    (local,) = check(hs, [STALE_READ], *remote, expect=1, env=token)
    served = gateway.post("/history", {"history": STALE_READ, "model": "register"})["history"]
    assert (served["verdict"], served["explanation"]) == ("invalid", local["explanation"])
    relaxed = {"history": STALE_READ, "model": "register", "consistency": "sequential"}
    assert gateway.post("/history", relaxed)["history"]["verdict"] == "valid"

    refused = gateway.post("/history", {"history": "\n{", "model": "register"}, expect=400)
    assert (refused["code"], refused["error"][:7]) == ("bad_history", "line 2:")
    for body in ({"model": "tickets.c"}, {"model": "register", "path": "tickets.c"}):
        assert gateway.post("/history", {"history": ""} | body, expect=400)["code"] == "bad_request"
    hs.write("tickets.c", TICKETS)
    assert (
        "takes no command, model" in hs.run("history", "h0", "--model", "tickets.c", *remote, expect=2).stderr
    )

    nearly, too_large = (f";{'x' * size}\n{FRESH_READ}" for size in (1_990_000, 2_000_000))
    reports = check(hs, [nearly, nearly, too_large], *remote, expect=2, env=token)
    assert verdicts(reports) == ["valid", "valid", "error"] and "without --server" in reports[2]["message"]
