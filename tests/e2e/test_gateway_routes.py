"""What the REST routes answer."""

import json
import random

import pytest
from daemons import configure
from gateways import serve, write_dice
from harness import NEEDS_ENGINE, wait_for


@pytest.fixture
def gateway(hs):
    write_dice(hs)
    with serve(hs, "--max-confirmations", 1) as served:
        yield served


def sweep(gateway, trials, seed=0):
    run = gateway.start("dice", mode="sweep", seed=seed, budget={"max_trials": trials})
    gateway.finish(run)
    return run


def pages(gateway, path, member):
    rows, cursor = [], ""
    while cursor is not None:
        page = gateway.get(f"{path}&cursor={cursor}")
        rows += page[member]
        cursor = page.get("next_cursor")
    return rows


def test_from_a_run_to_its_replay(gateway):
    run = gateway.start("pubsub-buggy", seed=str(2**64 - 5000))
    found = gateway.finish(run)
    assert (found["run"]["state"], found["run"]["seed"]) == ("failed", 2**64 - 5000)
    (record,) = gateway.get(f"/failures?run={run}")["failures"]
    failure = gateway.get(f"/failures/{record['id']}")
    assert failure["record"] == record == found["failures"][0]
    assert len(failure["steps"]) == record["shrunk_len"]

    bundle = gateway.request("GET", f"/api/bundles/{record['bundle_hash']}", expect=200)
    assert bundle.headers["Content-Type"].startswith("text/plain")
    assert bundle.body.decode() == failure["bundle"]
    replayed = gateway.post("/replay", {"bundle": failure["bundle"]})
    assert replayed["reproduced"] and replayed["steps"] == failure["steps"]
    assert gateway.post(f"/runs/{run}/cancel") == {"cancelled": False}


def test_pages_hold_each_run_once_while_more_arrive(gateway):
    runs = [gateway.start(target) for target in ["dice", "pubsub-buggy"] * 4]
    first = gateway.get("/runs?limit=3")
    gateway.finish(gateway.start("pubsub-buggy"))
    rest = gateway.get(f"/runs?cursor={first['next_cursor']}")
    assert [run["id"] for run in first["runs"] + rest["runs"]] == runs[::-1]
    assert "next_cursor" not in rest
    assert [run["id"] for run in pages(gateway, "/runs?limit=1&target=dice", "runs")] == runs[-2::-2]
    assert gateway.get("/runs?mode=sweep")["runs"] == gateway.get("/runs?state=passed")["runs"] == []

    lines = gateway.request("GET", "/api/runs?limit=2", headers={"Accept": "application/x-ndjson"}).body
    *rows, last = map(json.loads, lines.splitlines())
    assert len(rows) == 2 and last == {"_next": gateway.get("/runs?limit=2")["next_cursor"]}


@pytest.mark.parametrize("seed", [0, 2**64 - 400])
def test_a_sweeps_trials_properties_strip_and_coverage_agree(gateway, seed):
    run = sweep(gateway, 300, seed)
    at, limit = f"/runs/{run}", random.Random(seed).randrange(20, 90)
    trials = pages(gateway, f"{at}/trials?limit={limit}", "trials")
    assert [trial["seed"] for trial in trials] == [str(seed + seq) for seq in range(300)]
    failing = [trial for trial in trials if trial["verdict"] == "violation"]
    assert 50 < len(failing) == gateway.get(at)["sweep"]["violations"] < 150
    assert "".join(pages(gateway, f"{at}/strip?limit={limit}", "codes")) == "".join(
        trial["verdict"][0] for trial in trials
    )

    listed = gateway.get(f"{at}/properties")
    statuses = [(row["guest"]["id"], row["status"]) for row in listed["properties"]]
    assert statuses == [("not-six", "violation"), ("nine", "unmet"), ("two", "pass")]
    assert not listed["claim"]["allowed"] and listed["header"]["trials_rated"] == 300
    by_id = pages(gateway, f"{at}/properties?sort=id&limit=1", "properties")
    assert [row["guest"]["id"] for row in by_id] == ["nine", "not-six", "two"]
    assert gateway.get(f"{at}/properties?q=n&kind=sometimes")["properties"] == by_id[:1]

    assert all((t["failing_idx"], t["guest"]["failing_ids"]) == ([1], ["not-six"]) for t in failing)
    for query in ("fails=1", "verdict=violation"):
        assert pages(gateway, f"{at}/trials?limit=7&{query}", "trials") == failing
    alike = [trial for trial in trials if trial["schedule_fp"] == trials[0]["schedule_fp"]]
    assert pages(gateway, f"{at}/trials?limit=2&fp={alike[0]['schedule_fp']}", "trials") == alike
    for query in ("fails=2", "misses=1", "degraded=true", "perturbing=true", "verdict=infra"):
        assert gateway.get(f"{at}/trials?{query}")["trials"] == []
    seeds = pages(gateway, f"{at}/properties/1?limit=11", "seeds")
    assert seeds == [{"seed": trial["seed"], "seq": trial["seq"]} for trial in failing]
    assert gateway.get(f"{at}/trials?seed={seed + 7}")["trials"] == [gateway.get(f"{at}/trials/7")["trial"]]

    for point in gateway.get(f"{at}/coverage")["points"]:
        assert point["schedules"] == len({trial["schedule_fp"] for trial in trials[: point["seq"] + 1]})
    assert (point["seq"], point["ids_hit"], point["ids_true"]) == (299, 3, 2)


def test_a_long_sweep_is_scanned_in_parts_and_its_coverage_thinned(gateway):
    run = sweep(gateway, 60001)
    first = gateway.get(f"/runs/{run}/trials?fails=2")
    second = gateway.get(f"/runs/{run}/trials?fails=2&cursor={first['next_cursor']}")
    assert first["scanned_trials"] + second["scanned_trials"] == 60001 and second["next_cursor"] is None
    coverage = gateway.get(f"/runs/{run}/coverage")
    assert coverage["downsampled"] and 1000 < len(coverage["points"]) <= 2000
    assert coverage["points"][-1]["seq"] == 60000


def test_a_claim_is_made_only_of_a_run_that_passed(gateway):
    endless = gateway.start_endless()
    listed = gateway.get(f"/runs/{endless}/properties")
    assert (listed["claim"]["allowed"], listed["header"]["completion"]) == (False, {"kind": "running"})
    assert gateway.post(f"/runs/{endless}/cancel") == {"cancelled": True}
    assert "cancelled" in gateway.get(f"/runs/{endless}/properties")["claim"]["text"]
    passed = gateway.finish(gateway.start("pubsub-atomic"))["run"]
    listed = gateway.get(f"/runs/{passed['id']}/properties")
    assert listed["claim"]["allowed"] and f"{passed['trials']} rated" in listed["claim"]["text"]
    assert listed["properties"][0]["rate"]["kind"] == "not_a_rate"


@NEEDS_ENGINE
def test_a_programs_output_and_unreached_property(hs):
    event = 'HAIRSPRING_EVENT {"v":2,"kind":"declare","id":"far","type":"reachable"}'
    hs.write("loud.sh", f"echo '{event}'; printf '<b>\\033[31mred\\n' >&2; exit 1")
    hs.write("hairspring.toml", '[target.loud]\nkind = "process"\ncommand = ["sh", "loud.sh"]\n')
    with serve(hs) as gateway:
        run = gateway.finish(gateway.start("loud", seed=4))["run"]["id"]
        trial = gateway.get(f"/runs/{run}/trials/0")
        assert "stderr" in trial["output_streams"] and trial["trial"]["has_output"]
        output = gateway.request("GET", f"/api/runs/{run}/trials/0/output/stderr", expect=200)
        assert (output.body, output.headers["X-Content-Type-Options"]) == (b"<b> [31mred\n", "nosniff")
        assert gateway.get(f"/runs/{run}/properties/0?seeds=never")["seeds"] == [{"seed": "4", "seq": 0}]
        assert gateway.get(f"/runs/{run}/properties/0?seeds=hit")["seeds"] == []


def echo(**event):
    return f"echo 'HAIRSPRING_EVENT {json.dumps(event)}'"


def serve_script(hs, *lines):
    hs.write("guest.sh", "\n".join(lines))
    hs.write("hairspring.toml", '[target.guest]\nkind = "process"\ncommand = ["sh", "guest.sh"]\n')
    return serve(hs)


FLAWS = {
    "degraded": "echo HAIRSPRING_EVENT",
    "report_missing": echo(
        v=1, kind="hello", proc="p1", sdk="c", sdk_version="0", catalog_hash="0", signal_handlers=False
    ),
    "perturbing": echo(v=1, kind="eval", id="a", type="always", ok=True),
}


@NEEDS_ENGINE
def test_each_flaw_of_a_trial_is_kept_whatever_its_verdict(hs):
    with serve_script(
        hs,
        f"exec 3<>$HAIRSPRING_CHOICES; {echo(v=2, kind='choose', id='way', n=8)} >&3; read way <&3",
        echo(v=2, kind="declare", id="a", type="always"),
        echo(v=2, kind="work", ops=5),
        *(f"[ $((way / 2)) = {index} ] && {line}" for index, line in enumerate(FLAWS.values())),
        "exit $((way % 2))",
    ) as gateway:
        run = gateway.start("guest", mode="sweep", seed=0, budget={"max_trials": 60})
        gateway.finish(run)
        at = f"/runs/{run}"
        trials, listed = gateway.get(f"{at}/trials")["trials"], gateway.get(f"{at}/properties")
        keys = ["verdict", *FLAWS, "rated", "claimable"]
        assert {tuple(trial[key] for key in keys) for trial in trials} == {
            ("unusable", True, False, False, False, False),
            ("violation", True, False, False, False, False),
            ("unusable", False, True, False, False, False),
            ("violation", False, True, False, False, False),
            ("pass", False, False, True, True, False),
            ("violation", False, False, True, True, False),
            ("pass", False, False, False, True, True),
            ("violation", False, False, False, True, True),
        }
        assert {trial["work_ops"] for trial in trials} == {5}

        def having(key, value=True):
            return [trial for trial in trials if trial[key] == value]

        for key in ("degraded", "perturbing"):
            for value in (True, False):
                assert gateway.get(f"{at}/trials?{key}={json.dumps(value)}")["trials"] == having(key, value)
        assert gateway.get(f"{at}/trials?misses=0")["trials"] == having("claimable")
        header, (row,) = listed["header"], listed["properties"]
        assert header["excluded"] == {flaw: len(having(flaw)) for flaw in FLAWS} | {"inconclusive": 0}
        for key in ("rated", "claimable"):
            assert header[f"trials_{key}"] == row[f"trials_{key}"] == len(having(key))
        assert row["trials_perturbing"] == len(having("perturbing"))


@NEEDS_ENGINE
def test_no_claim_rests_on_perturbing_trials(hs):
    with serve_script(hs, FLAWS["perturbing"]) as gateway:
        run = gateway.finish(gateway.start("guest", budget={"max_trials": 3}))["run"]
        claim = gateway.get(f"/runs/{run['id']}/properties")["claim"]
        assert (run["state"], claim["allowed"], "perturbing" in claim["text"]) == ("passed", False, True)


def test_a_run_that_was_cut_short_names_the_trials_that_it_could_have_had(gateway):
    for budget in ({}, {"max_trials": 10**9}):
        run = gateway.start("pubsub-atomic", budget=budget | {"max_steps": 2**62, "wall_secs": 1})
        summary = gateway.finish(run)["properties"]
        completion = gateway.get(f"/runs/{run}/properties")["header"]["completion"]
        assert completion == summary["completion"]
        assert completion["trials_run"] < completion["trials_budget"]
        assert f"of {completion['trials_budget']} trials" in summary["completion_label"]


def test_confirming_in_the_background(gateway):
    (record,) = gateway.finish(gateway.start("dice"))["failures"]
    at = f"/failures/{record['id']}"

    def settled():
        state = gateway.get(f"{at}/confirm")
        return state["state"] != "running" and state

    assert gateway.post(f"{at}/confirm", {"control": "nothing"}, expect=202) == {"accepted": True}
    failed = wait_for(settled, "the confirmation")
    assert failed["state"] == "failed" and "nothing" in failed["reason"]
    gateway.post(f"{at}/confirm", expect=202)
    assert wait_for(settled, "the confirmation") == {"enabled": True, "state": "idle"}
    assert gateway.get(f"{at}/checks")["finding"] == "confirmed"
    for query, count in (
        ("status=confirmed", 1),
        ("status=candidate", 0),
        ("property=not-", 1),
        ("property=x", 0),
    ):
        assert len(gateway.get(f"/failures?{query}")["failures"]) == count


def test_a_busy_server_says_what_is_in_the_way(hs):
    configure(hs, "max_queued = 2\n")
    with serve(hs, "--workers", 1, "--max-confirmations", 1, "--max-replays", 1) as gateway:
        one, other = (gateway.finish(gateway.start("pubsub-buggy"))["failures"][0]["id"] for _ in range(2))
        replay = {"bundle": gateway.get(f"/failures/{one}")["bundle"]}
        endless = gateway.start_endless()
        gateway.post(f"/failures/{one}/confirm", expect=202)
        assert gateway.post(f"/failures/{one}/confirm", expect=409)["code"] == "confirm_running"
        assert (
            gateway.request("POST", f"/api/failures/{other}/confirm", expect=429).headers["Retry-After"]
            == "30"
        )

        waiting = gateway.connect()
        waiting.request("POST", "/api/replay", json.dumps(replay), {"Content-Type": "application/json"})
        wait_for(lambda: gateway.get("/workers")["queue"] == {"queued": 2, "running": 1}, "the replay")
        (worker,) = gateway.get("/workers")["workers"]
        assert (worker["state"], [job["run_id"] for job in worker["current_jobs"]]) == ("busy", [endless])
        assert gateway.post("/replay", replay, expect=429)["code"] == "replay_busy"
        assert gateway.post("/runs", {"target": "pubsub-buggy"}, expect=400)["code"] == "busy"
        waiting.close()
        wait_for(lambda: gateway.get("/workers")["queue"]["queued"] == 1, "the replay to go with its client")


def test_search(gateway):
    run = sweep(gateway, 50, seed=2**63 - 10)
    (failure,) = gateway.get(f"/runs/{run}")["failures"]
    trial = gateway.get(f"/runs/{run}/trials/20")["trial"]

    def hits(text, group, key):
        return [hit[key] for hit in gateway.get(f"/search?q={text}")[group]]

    assert hits(run[:9], "runs", "id") == hits(run[4:], "runs", "id") == [run]
    assert hits(failure["id"], "failures", "id") == hits(failure["bundle_hash"][:8], "failures", "id")
    assert hits(failure["id"], "failures", "run_id") == [run]
    assert hits("pubsub", "targets", "name") == ["pubsub-atomic", "pubsub-buggy"]
    assert hits("not-s", "properties", "idx") == [1]
    assert hits(trial["seed"], "seeds", "seq") == [20]
    assert set(hits(trial["schedule_fp"], "schedules", "schedule_fp")) == {trial["schedule_fp"]}
    nothing = gateway.get("/search?q=zzz")
    assert [name for name, value in nothing.items() if value] == ["scope"]


def test_bad_requests_name_their_fault(gateway):
    run = sweep(gateway, 1)
    dice = b'{"target": "dice", '
    for method, path, body, status, words in [
        ("GET", "/nothing", None, 404, "nothing at"),
        ("GET", "/runs/run_0", None, 404, "no run"),
        ("GET", "/runs/%00", None, 404, "no run"),
        ("GET", "/runs/%ff%1b/events", None, 404, "no run"),
        ("GET", f"/runs/{run}/trials/1", None, 404, "no such stored trial"),
        ("GET", f"/runs/{run}/trials/x", None, 404, "'seq'"),
        ("GET", f"/runs/{run}/properties/3", None, 404, "no property 3"),
        ("GET", f"/runs/{run}/trials?fp=x", None, 400, "hex"),
        ("GET", "/bundles/xyz", None, 404, "no stored bundle"),
        ("GET", "/runs?limit=501", None, 400, "from 1 to 500"),
        ("GET", "/runs?cursor=-1", None, 400, "'cursor'"),
        ("GET", "/runs?mode=x", None, 400, "'mode' cannot be 'x'; it is one of search, sweep"),
        ("GET", "/search?q=a%20b", None, 400, "letters"),
        ("DELETE", "/runs", None, 405, "GET, HEAD, POST"),
        ("POST", "/failures/x/confirm", None, 404, "no failure"),
        ("POST", "/runs", None, 400, "'target' is missing"),
        ("POST", "/runs", {"target": "dic"}, 400, "dice"),
        ("POST", "/runs", dice + b'"definition": {"command": ["id"]}}', 400, "no parameter 'definition'"),
        ("POST", "/runs", dice + b'"seed": 18446744073709551616}', 400, "64 bits"),
        ("POST", "/runs", dice + b'"budget": ' + b"[" * 100000, 400, "nesting"),
        ("POST", "/runs", dice, 400, "not JSON"),
        ("POST", "/runs", [], 400, "JSON object"),
        ("POST", "/replay", {"bundle": "hello"}, 400, "bundle"),
    ]:
        error = gateway.request(method, f"/api{path}", body, expect=status).json()["error"]
        assert words in error and error.isprintable(), (path, error)
    gateway.post("/runs", {"target": "dice"}, expect=415, headers={"Content-Type": "text/plain"})
    gateway.post("/runs", b'\xef\xbb\xbf{\r\n"target": "dice"\r\n}\r\n', expect=201)


def test_each_of_many_listeners_gets_every_event_while_others_leave(gateway):
    run = gateway.start_endless()
    streams = [gateway.events(run) for _ in range(60)]
    assert {next(stream)[0] for stream in streams} == {1}
    assert next(streams.pop())[0] == 2
    for stream in streams[::3]:
        stream.close()
    del streams[::3]
    gateway.post(f"/runs/{run}/cancel")
    rest = list(gateway.events(run))[1:]
    assert all(list(stream) == rest for stream in streams)


def test_events_resume_and_end_with_their_run(gateway):
    run = gateway.start_endless()
    live = gateway.events(run)
    seen = [next(live) for _ in range(3)]
    assert [event[:2] for event in seen] == [(1, "started"), (2, "progress"), (3, "progress")]
    assert seen[2][2]["elapsed_ms"] >= seen[1][2]["elapsed_ms"] + 500
    resumed = gateway.events(run, "?after=0", headers={"Last-Event-ID": "2"})
    assert next(resumed) == seen[2]

    gateway.post(f"/runs/{run}/cancel")
    seen += live
    assert [event[0] for event in seen] == list(range(1, len(seen) + 1))
    assert [event[1] for event in seen[-2:]] == ["cancelled", "finished"]
    assert list(resumed) == seen[3:]
    assert list(gateway.events(run)) == seen
    assert list(gateway.events(run, f"?after={len(seen)}")) == []
