# SPDX-License-Identifier: Apache-2.0
"""Half an hour of mixed work, after which the daemon and its children hold no more than early on."""

import collections
import os
import time
from pathlib import Path

import pytest
from daemons import ENDLESS, cpu_seconds
from harness import NEEDS_ENGINE, SANITIZED
from histories import STALE_READ
from sidecars import ORDER_7, copy_example
from stand import open_descriptors
from work import RUNS, TARGETS, Judge, command_of, params_of, row_of

pytestmark = [NEEDS_ENGINE, pytest.mark.timeout(3600)]

MINUTES = 30
SAMPLES = 30
CORE_SHARE = float(os.environ.get("HAIRSPRING_TEST_CORE_SHARE", "0.2"))
# The gateway keeps a connection that it cut short for a few seconds.
SLACK = {"daemon KiB": 256, "store KiB": 256, "gateway KiB": 256, "gateway descriptors": 2}
# On an emulated CPU, its one trial takes over a minute.
PATIENCE_SECS = 600
DAPR_TARGET = f"""
[target.orders]
kind = "process"
command = ["hairspring-dapr-sim"]
trial_timeout_secs = {PATIENCE_SECS}
budget.wall_secs = {PATIENCE_SECS}
"""


class Errands:
    """Each method is something that a client does, and checks its answer."""

    def __init__(self, stand, client, rng):
        self.stand, self.gateway, self.client, self.rng = stand, stand.gateway, client, rng
        self.judge = Judge(client)
        self.bundle = client.call("runs.start", target="pubsub-buggy")["outcome"]["failure"]["bundle"]

    def run(self):
        run = self.rng.choice(RUNS)
        self.judge.assert_same(
            self.client, run, self.client.call("runs.start", **params_of(run))["run"]["id"]
        )

    def run_by_command(self):
        run = self.rng.choice(RUNS)
        printed, _ = self.stand.ctl(*command_of(run)).communicate(timeout=120)
        self.judge.assert_same(self.client, run, row_of(printed)["run_id"])

    def run_with_stream(self):
        run = self.rng.choice(RUNS)
        run_id = self.gateway.start(**params_of(run))
        assert self.gateway.finish(run_id)["run"]["finished_at"]
        self.judge.assert_same(self.client, run, run_id)

    def run_with_sidecar(self):
        outcome = self.client.call("runs.start", target="orders", budget={"max_trials": 1})["outcome"]
        assert outcome["status"] == "passed", outcome

    def cancel(self):
        assert self.client.call("runs.cancel", id=self.client.detach())["cancelled"]

    def vanish(self):
        with self.stand.connect() as other:
            other.send("runs.start", **ENDLESS)
            run_id = other.until("queued")["run"]["id"]
            other.socket.sendall(b"\0\0\1\0half a frame")
        assert self.client.call("runs.watch", id=run_id)["run"]["state"] == "cancelled"

    def leave_a_stream(self):
        run_id = self.gateway.start_endless()
        self.gateway.send("GET", f"/api/runs/{run_id}/events").close()
        self.gateway.raw("GET /api/runs HT").close()
        assert self.gateway.post(f"/runs/{run_id}/cancel")["cancelled"]

    def replay(self):
        assert self.gateway.post("/replay", {"bundle": self.bundle})["reproduced"]

    def confirm(self):
        failure = self.client.call("failures.list", limit=1, property="not-six")["failures"]
        if failure:
            assert self.client.call("failures.confirm", id=failure[0]["id"], reruns=2)["outcome"]["finding"]

    def execute(self):
        assert self.stand.ctl("exec", "script").communicate(timeout=120)[0] == "one\n"

    def check_history(self):
        histories = [{"bytes": STALE_READ}]
        checked = self.client.call("histories.check", histories=histories, model="register")
        assert checked["outcome"]["status"] == "failed"

    def browse(self):
        for path in "/targets", "/failures", "/workers", "/search?q=run_1", "/runs?limit=20":
            assert self.gateway.get(path)
        assert self.gateway.metrics() and self.gateway.get("/runs/run_0", expect=404)["error"]

    def err(self):
        assert self.client.refusal("runs.start", target="absent")[0] == "not_found"
        assert self.client.refusal("bundles.replay", bundle="no bundle")[0] == "bad_request"

    def reload(self):
        assert self.client.call("daemon.reload") == {}

    def back_up(self):
        assert self.client.call("store.backup")["size"] > 0

    def collect_garbage(self):
        old = {"cutoff": int(time.time() - 20) * 1000, "states": "passed,failed,cancelled"}
        report = self.client.call("store.gc", **old)
        expected = {"expect_runs": report["runs"], "expect_digest": report["digest"]}
        assert self.client.call("store.gc", apply=True, **old, **expected)["applied"]


# How often each is drawn.
WEIGHTS = {
    Errands.run: 60,
    Errands.run_by_command: 20,
    Errands.run_with_stream: 40,
    Errands.run_with_sidecar: 0 if SANITIZED else 1,  # a sanitized engine cannot run a sanitized guest
}
WEIGHTS |= {errand: 10 for name, errand in vars(Errands).items() if name[0] != "_" and errand not in WEIGHTS}


def own_memory_kib(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0])


def measure(stand, has_cgroups):
    stand.settle(clients=1)
    time.sleep(0.2)  # for the last connections to be closed
    residents = stand.residents()
    sample = {f"{role} KiB": own_memory_kib(pid) for role, pid in residents.items()}
    sample |= {f"{role} descriptors": open_descriptors(pid) for role, pid in residents.items()}
    sample |= stand.cgroups() if has_cgroups else {}
    return sample | {"mounts": stand.mounts(), "files": len(stand.files())}


def makes_cgroups(client):
    report = client.call("runs.start", target="pubsub-buggy")["outcome"]["sandbox"]
    if "cgroup" not in report["layers"]:
        assert not os.environ.get("HAIRSPRING_TEST_ALL_LAYERS"), report
        print("cgroups are not counted, since the daemon has none; tests/system/run --soak counts them")
    return "cgroup" in report["layers"]


def test_nothing_grows(stand, rng, scale):
    copy_example(stand.hs)
    stand.hs.write("dapr-scenario.toml", ORDER_7)
    stand.hs.write("hairspring.toml", TARGETS + DAPR_TARGET)
    stand.delegate()
    stand.start()
    residents, done, samples = stand.residents(), collections.Counter(), []

    def cpu_used():
        return sum(map(cpu_seconds, [os.getpid(), *residents.values()]))

    with stand.connect() as client:
        client.socket.settimeout(PATIENCE_SECS)
        errands, has_cgroups = Errands(stand, client, rng), makes_cgroups(client)
        for errand in filter(WEIGHTS.get, WEIGHTS):  # some open a file for good the first time
            errand(errands)
        began, cpu_before = time.monotonic(), cpu_used()
        while len(samples) < SAMPLES:
            (errand,) = rng.choices(list(WEIGHTS), list(WEIGHTS.values()))
            errand(errands)
            done[errand.__name__] += 1
            time.sleep(max(0, began + (cpu_used() - cpu_before) / CORE_SHARE - time.monotonic()))
            if time.monotonic() - began > (len(samples) + 1) * MINUTES * scale * 60 / SAMPLES:
                samples.append(measure(stand, has_cgroups))
                print(f"{done.total():6} errands: {samples[-1]}", flush=True)
    print(dict(done))

    assert stand.residents() == residents
    early, late = samples[SAMPLES // 6 : SAMPLES // 3], samples[-SAMPLES // 6 :]
    for name in samples[0]:
        if SANITIZED and name.endswith("KiB"):
            continue  # freed memory is held back, and leaks are reported at the exit
        slack = SLACK.get(name, 0)
        assert min(sample[name] for sample in late) <= max(sample[name] for sample in early) + slack, name
    stand.assert_store_is_whole()
    stand.stop()
    stand.await_family(set)
