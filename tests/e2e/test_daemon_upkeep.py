# SPDX-License-Identifier: Apache-2.0
"""Retention, gc, backup and restore, and a full disk."""

import contextlib
import json
import re
import shlex
import shutil
import time
from pathlib import Path

import pytest
from ctl_support import bundle_path, counter, listed
from daemons import configure, connect, descendants, foreground, in_own_mounts, query, start, stuck_store
from gateways import serve
from harness import CTL, DAEMON, REPOSITORY, make_folder, wait_for

DAY_MS = 86_400_000
MIB = 1 << 20


@pytest.fixture
def client(hs):
    with connect(start(hs)["socket"]) as connected:
        yield connected


def run(client, target="pubsub-atomic", **params):
    return client.call("runs.start", target=target, **params)["run"]["id"]


def sweep_params(trials):
    return {"mode": "sweep", "trial_steps": 4, "budget": {"max_trials": trials}}


def sweep(client, trials=15000):
    return run(client, **sweep_params(trials))


def stored(client):
    return {row["id"] for row in client.call("runs.list", limit=500)["runs"]}


def age(hs, days, *runs):
    for one in runs:
        then = int(time.time() * 1000 - days * DAY_MS)
        query(hs.state / "hairspring.db", "UPDATE runs SET finished_at = ? WHERE id = ?", then, one)


def size_on_disk(folder):
    return sum(path.stat().st_size for path in folder.glob("hairspring.db*"))


def apply_hint(report):
    return shlex.split(report.partition("remove them with: hairspringctl")[2])


def test_gc_reports_and_then_removes_just_what_it_reported(hs, client):
    old, young, failed = sweep(client), run(client), run(client, "pubsub-buggy")
    endless = client.detach()
    age(hs, 15, old, failed)
    age(hs, 13, young)
    before = size_on_disk(hs.state)
    report = hs.run("gc", "--older-than", "2w").stdout
    assert "found 1 run " in report and "15000 trials, 0 failures" in report
    assert json.loads(hs.run("gc", "--older-than", "300h", "--json").stdout)["runs"] == 2

    age(hs, 13, old)
    age(hs, 15, young)
    assert "not those that were reported" in hs.run(*apply_hint(report), expect=2).stderr
    assert stored(client) == {old, young, failed, endless}
    age(hs, 15, old)
    age(hs, 13, young)
    assert "removed 1 run " in hs.run(*apply_hint(report)).stdout
    assert stored(client) == {young, failed, endless}
    assert size_on_disk(hs.state) < before / 3
    hs.run(*apply_hint(report), expect=2)


def test_gc_takes_failures_only_when_told_and_a_bundle_with_its_last_run(hs, client):
    test = ["test", "pubsub-buggy", "--seed", 5, "--bundle-dir", "my bundles"]
    path = hs.dir / bundle_path(hs.run(*test, expect=1).stdout)
    hs.run(*test, expect=1)
    other = hs.dir / bundle_path(hs.run("test", "lock-lease", *test[2:], expect=1).stdout)
    other.write_text(other.read_text() + "# mine\n")
    first = listed(hs, "results")[-1]["id"]
    digest = listed(hs, "failures")[-1]["bundle_hash"]
    assert "found 0 runs" in hs.run("gc", "--older-than", "0h").stdout

    gc = ["gc", "--older-than", "1d", "--state", "passed,failed", "--bundle-dir", "my bundles"]
    age(hs, 2, first)
    assert "1 failure, 0 bundles" in hs.run(*apply_hint(hs.run(*gc).stdout)).stdout
    assert path.exists() and hs.run("bundle", "show", digest)
    age(hs, 2, *stored(client))
    assert "2 failures, 2 bundles" in hs.run(*apply_hint(hs.run(*gc).stdout)).stdout
    assert not path.exists() and other.exists() and hs.run("bundle", "show", digest, expect=2)
    for table in ["runs", "outcomes", "trials", "progress", "failures", "bundles"]:
        assert query(hs.state / "hairspring.db", f"SELECT count(*) FROM {table}") == [(0,)]


def test_gc_names_what_is_wrong_with_its_options(hs):
    for options, words in [
        ("", "needs --older-than"),
        ("--older-than 30", "h, d or w"),
        ("--older-than 1.5d", "h, d or w"),
        ("--older-than 1d --state running", "'running' is not the state"),
        ("--older-than 1d --state passed,", "'' is not the state"),
        ("--older-than 1d --apply", "go together"),
        (f"--older-than 1d --cutoff {int(time.time() * 1000)}", "not older than 1d"),
        ("--older-than 1d --bundle-dir absent", "absent"),
    ]:
        assert words in hs.run("gc", *options.split(), expect=2).stderr
    assert "found 0 runs" in hs.run("gc", "--older-than", f"{2**64 - 1}w").stdout


def test_a_store_that_was_made_unable_to_shrink_shrinks_too(hs):
    with connect(start(hs)["socket"]) as client:
        sweep(client)
    hs.run("shutdown")
    store = hs.state / "hairspring.db"
    script = (
        "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript('PRAGMA auto_vacuum = 0; VACUUM')"
    )
    hs.run("-c", script, store, program="/usr/bin/python3")
    assert query(store, "PRAGMA auto_vacuum") == [(0,)]
    before = size_on_disk(hs.state)
    hs.run(*apply_hint(hs.run("gc", "--older-than", "0h").stdout))
    assert size_on_disk(hs.state) < before / 3 and query(store, "PRAGMA auto_vacuum") == [(2,)]


def test_retention_by_age_needs_no_caller_and_spares_failures_unless_told(hs, client):
    old, nearly, young, failed = run(client), run(client), run(client), run(client, "pubsub-buggy")
    age(hs, 31, old, failed)
    configure(hs, "[retention]\nmax_age_days = 30\n")
    client.call("daemon.reload")
    assert stored(client) == {nearly, young, failed}

    age(hs, 30 - 0.5 / 86400, nearly)
    client.call("daemon.reload")
    left = "SELECT 1 FROM runs WHERE id = ?"
    wait_for(lambda: not query(hs.state / "hairspring.db", left, nearly), "the run to come of age")
    configure(hs, "[retention]\nmax_age_days = 30\nkeep_failures = false\n")
    hs.run("shutdown")
    assert [row["id"] for row in listed(hs, "results", "--all")] == [young]


def test_a_daemon_with_retention_sleeps_while_nothing_is_due(hs):
    configure(hs, "[retention]\nmax_age_days = 1\nmax_size = '1G'\n")
    with foreground(hs) as daemon, connect(daemon.socket) as client:
        run(client)

        def switches():
            texts = [
                Path(f"/proc/{pid}/status").read_text() for pid in [daemon.pid, *descendants(daemon.pid)]
            ]
            return [re.findall(r"ctxt_switches:.*", text) for text in texts]

        def slept_through_a_second():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                before = switches()
                time.sleep(1.1)
                return switches() == before

        wait_for(lambda: len(descendants(daemon.pid)) == 1, "the keeper to end")
        wait_for(slept_through_a_second, "the daemon to sleep", seconds=10)


def test_retention_by_size_removes_the_oldest_and_says_when_it_cannot(hs):
    configure(hs, "[retention]\nmax_size = '2M'\n")
    with connect(start(hs)["socket"]) as client:
        failed = run(client, "pubsub-buggy")
        sweeps = [sweep(client, 12000) for _ in range(5)]
        wait_for(lambda: size_on_disk(hs.state) < 2 * MIB + 64 * 1024, "the store to shrink")
        kept = stored(client) - {failed}
        assert failed in stored(client) and 1 < len(kept) < 5 and kept == set(sweeps[-len(kept) :])

        large = sweep(client, 45000)
        wait_for(lambda: "over retention.max_size" in (hs.state / "hairspringd.log").read_text(), "a warning")
        assert stored(client) == {failed, large}


def test_retention_spares_a_backup_that_is_only_looked_at(hs, client):
    old = run(client)
    age(hs, 31, old)
    hs.run("backup", "backup.db")
    hs.run("shutdown")
    configure(hs, "[retention]\nmax_age_days = 30\n")
    assert [row["id"] for row in listed(hs, "--db", "backup.db", "results", "--all")] == [old]
    hs.run("--db", "backup.db", "shutdown")
    with serve(hs, "--db", "backup.db") as gateway:
        assert [row["id"] for row in gateway.get("/runs")["runs"]] == [old]
    assert listed(hs, "--db", hs.state / "hairspring.db", "results", "--all") == []


def documented_restore():
    (commands,) = re.findall(
        r"### Restore\n.*?```sh\n(.*?)```", (REPOSITORY / "docs/daemon.md").read_text(), re.S
    )
    return commands


def test_a_backup_made_during_a_sweep_restores_as_the_manual_says(hs, client):
    hs.run("token", "add", "ci")
    failed, swept = run(client, "pubsub-buggy"), sweep(client)
    busy = client.detach(**sweep_params(10**6))
    wait_for(lambda: client.call("trials.list", run=busy)["trials"], "the sweep to write")
    assert "backup written: backup.db" in hs.run("backup", "backup.db").stdout
    assert [path.name for path in hs.dir.iterdir()] == ["backup.db"]
    assert (hs.dir / "backup.db").stat().st_mode & 0o777 == 0o600
    assert not list(hs.state.glob("*backup*"))
    client.call("runs.cancel", id=busy)
    report = hs.run("show", failed).stdout
    run(client)

    hs.run("-ec", documented_restore(), program="sh")
    assert query(hs.state / "hairspring.db", "PRAGMA integrity_check") == [("ok",)]
    states = {row["id"]: row["state"] for row in listed(hs, "results", "--all")}
    assert states == {failed: "failed", swept: "passed", busy: "interrupted"}
    assert hs.run("show", failed).stdout == report
    assert len(listed(hs, "trials", swept, "--limit", 20000)) == 15000
    assert [token["label"] for token in listed(hs, "token", "list")] == ["ci"]
    hs.run("replay", listed(hs, "failures", "--all")[0]["bundle_hash"], expect=1)


def test_a_restore_of_a_missing_backup_keeps_the_store(hs, client):
    kept = run(client)
    assert "backup.db" in hs.run("-c", documented_restore(), program="sh", expect=1).stderr
    assert [row["id"] for row in listed(hs, "results", "--all")] == [kept]


def test_a_backup_replaces_no_file_and_leaves_no_half_of_one(hs, client):
    assert "exists" in hs.run("backup", hs.state / "hairspring.db", expect=2).stderr
    assert "absent/copy.db" in hs.run("backup", "absent/copy.db", expect=2).stderr
    limited = ["-c", f"trap '' XFSZ; ulimit -f 8; exec {CTL} backup copy.db"]
    assert "write copy.db" in hs.run(*limited, program="sh", expect=2).stderr
    assert not list(hs.dir.iterdir())


@pytest.mark.parametrize("meanwhile", ["killed", "overtaken"])
def test_a_backup_under_way_has_no_file_yet_and_replaces_none(hs, client, meanwhile):
    with stuck_store(client):
        backup = hs.start("backup", "copy.db")
        drafts = ["-maxdepth", 1, "-lname", f"{hs.dir}/*"]
        wait_for(
            lambda: hs.run(f"/proc/{backup.pid}/fd", *drafts, program="find", expect=None).stdout, "a draft"
        )
        assert not list(hs.dir.iterdir())
        if meanwhile == "killed":
            backup.kill()
        else:
            hs.write("copy.db", "another's")
    assert ("File exists" in backup.communicate()[1]) == (meanwhile == "overtaken")
    assert [path.read_text() for path in hs.dir.iterdir()] == ["another's"] * (meanwhile == "overtaken")


@pytest.mark.parametrize("without", ["tmpfile", "tmpfile noreplace"])
def test_a_backup_on_a_plainer_file_system_replaces_no_file_and_leaves_no_draft(hs, client, without):
    kept = run(client)
    wrapper = hs.dir / hs.compile_guest("sandbox/without.c")
    hs.run(without, CTL, "backup", "first.db", program=wrapper)
    assert query(hs.dir / "first.db", "SELECT id FROM runs") == [(kept,)]
    with stuck_store(client):
        overtaken = hs.start(without, CTL, "backup", "second.db", program=wrapper)
        wait_for(lambda: list(hs.dir.glob("second.db.*")), "a draft with a name")
        hs.write("second.db", "another's")
    assert "write second.db: File exists" in overtaken.communicate()[1] and overtaken.returncode == 2
    assert (hs.dir / "second.db").read_text() == "another's"
    assert {path.name for path in hs.dir.iterdir()} == {"without", "first.db", "second.db"}


def test_no_store_is_made_just_to_be_backed_up(hs):
    assert "--system" in hs.run("backup", "copy.db", expect=2).stderr
    assert "no store at typo.db" in hs.run("--db", "typo.db", "backup", "copy.db", expect=2).stderr
    assert not list(hs.dir.iterdir())


def test_a_stalled_backup_holds_up_nothing_but_another_and_no_token_gets_one(hs, client, new_project):
    sweep(client, 30000)
    with connect(client.hello["socket"]) as stalled:
        stalled.send("store.backup")
        stalled.until("piece")
        run(client, "pubsub-buggy")
        assert client.refusal("store.backup")[0] == "busy"
    wait_for(lambda: hs.run("backup", "copy.db", expect=None).returncode == 0, "the first backup to end")
    assert len(listed(hs, "--db", "copy.db", "results", "--all")) == 2
    hs.run("--db", "copy.db", "shutdown")

    with connect(client.hello["socket"], drop_adhoc=True) as limited:
        assert limited.refusal("store.backup")[0] == "forbidden"
    with serve(new_project()) as gateway:
        assert "no token allows" in hs.run("--server", gateway.url, "backup", "x.db", expect=2).stderr


def test_a_full_disk_fails_the_run_clearly_and_corrupts_nothing(hs):
    disk = make_folder(hs.root / "disk")
    mounts = in_own_mounts(hs, f"mount -t tmpfs -o size=8m none {disk}")
    path = make_folder(hs.state) / "control.sock"
    on_disk = [DAEMON, "--db", disk / "hairspring.db", "--socket", path]
    with foreground(hs, *mounts, *on_disk, program="unshare") as daemon, connect(path) as client:
        inside = Path(f"/proc/{daemon.pid}/root") / disk.relative_to("/")
        kept = client.call("runs.start", target="pubsub-buggy")
        filler = inside / "filler"
        hs.run("-l", shutil.disk_usage(inside).free - MIB, filler, program="fallocate")

        result = client.call("runs.start", target="pubsub-atomic", **sweep_params(200000))
        assert result["outcome"]["status"] == "error" and "disk is full" in result["outcome"]["error"]
        assert client.call("runs.watch", id=kept["run"]["id"]) == kept
        assert "needs room" in client.refusal("store.backup")[1]

        filler.unlink()
        assert "disk is full" in client.run(result["run"]["id"])["error"]
        assert client.call("runs.start", target="pubsub-buggy")["run"]["state"] == "failed"
        for file in inside.glob("hairspring.db*"):
            shutil.copy(file, hs.dir)
    assert query(hs.dir / "hairspring.db", "PRAGMA integrity_check") == [("ok",)]
    assert query(hs.dir / "hairspring.db", "SELECT state FROM runs") == [("failed",), ("error",), ("failed",)]


def test_gc_removes_a_run_that_is_larger_than_the_room_that_is_left(hs, client):
    sweep(client, 40000)
    kept = run(client, "pubsub-buggy")
    hs.run("shutdown")
    disk = make_folder(hs.root / "disk")
    mounts = in_own_mounts(hs, f"mount -t tmpfs -o size=8m none {disk}; cp {hs.state}/hairspring.db {disk}")
    on_disk = [DAEMON, "--db", disk / "hairspring.db", "--socket", hs.state / "control.sock"]
    with foreground(hs, *mounts, *on_disk, program="unshare") as daemon, connect(daemon.socket) as admin:
        inside = Path(f"/proc/{daemon.pid}/root") / disk.relative_to("/")
        report = admin.call("store.gc", cutoff=int(time.time() * 1000))
        order = {
            "cutoff": report["cutoff"],
            "apply": True,
            "expect_runs": 1,
            "expect_digest": report["digest"],
        }
        hs.run("-l", shutil.disk_usage(inside).free, inside / "filler", program="fallocate")
        assert "MiB of free room" in admin.refusal("store.gc", **order)[1]

        hs.run("-s", "-512K", inside / "filler", program="truncate")
        assert admin.call("store.gc", **order)["store_bytes"] < MIB // 2 < 2 * MIB < report["store_bytes"]
        assert stored(admin) == {kept} and shutil.disk_usage(inside).free > 2 * MIB


def test_a_daemon_that_starts_on_a_full_disk_says_so_and_harms_nothing(hs):
    hs.run("test", "pubsub-buggy", expect=1)
    hs.run("shutdown")
    hs.write("model.c", counter())
    disk = make_folder(hs.root / "disk")
    script = f"""
        cp {hs.state}/hairspring.db {disk}
        cat /dev/zero >{disk}/filler
        hairspringctl test model.c; echo "exit $?"; hairspringctl shutdown
        rm {disk}/filler
        hairspringctl test model.c >/dev/null; hairspringctl results --all; hairspringctl shutdown
    """
    mounts = in_own_mounts(hs, f"mount -t tmpfs -o size=2m none {disk}")
    done = hs.run(*mounts, "sh", "-c", script, program="unshare", env={"HAIRSPRING_STATE_DIR": str(disk)})
    assert "exit 2" in done.stdout and re.search("error: .*(No space left|disk is full)", done.stderr), done
    assert done.stdout.count(" failed ") == 2, done
