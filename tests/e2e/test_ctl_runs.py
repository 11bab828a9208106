# SPDX-License-Identifier: Apache-2.0
"""`test` and `doctor`, what they print where, and the commands that read their results."""

import hashlib
import json
import os
import re
import signal

import pytest
from ctl_support import ENDLESS, Terminal, bundle_path, counter, listed
from harness import make_folder, wait_for


def test_a_failure_is_a_story_and_a_bundle(hs):
    hs.write("my model.c", counter())
    done = hs.run("test", "my model.c", "--seed", 2**64 - 1, expect=1)
    assert done.stdout.startswith(
        f"hairspring: exploring my_model (seed {2**64 - 1})\nFAILED  my_model (sim)\n"
    )
    assert "  steps (3):\n    1. add  count 1\n    2. add  count 2\n    3. add  count 3\n" in done.stdout
    bundle = (hs.dir / bundle_path(done.stdout)).read_text()
    digest = hashlib.sha256(bundle.encode()).hexdigest()
    assert bundle_path(done.stdout) == f".hairspring/bundles/my_model-{digest[:8]}.hairspring"
    assert "  bundle:\n" + "".join(f"    {line}\n" for line in bundle.splitlines()) in done.stdout


def test_a_pass_says_how_much_it_saw(hs):
    text = hs.run("test", "pubsub-atomic").stdout
    assert re.search(r"^PASSED  pubsub-atomic  \(\d+ steps, \d+ trials, \d+ ms\)$", text, re.M)
    assert re.search(r"no failure in \d+ rated trials?, which saw \d+ distinct states", text)


def test_a_bare_test_runs_the_configured_targets_on_one_seed(hs):
    hs.write("models/m.c", counter())
    hs.write(
        "conf/ci.toml",
        '[target.a]\nkind = "sim"\nsim = "models/m.c"\n[target.b]\nkind = "sim"\nsim = "pubsub-atomic"\n',
    )
    done = hs.run("--config", "conf/ci.toml", "test", "--format=json", expect=1)
    rows = json.loads(done.stdout)
    assert [(row["target"], row["outcome"]["status"]) for row in rows] == [("a", "failed"), ("b", "passed")]
    assert rows[0]["outcome"]["seed"] == rows[1]["outcome"]["seed"] < 2**53
    assert json.dumps(rows) == json.dumps(rows, sort_keys=True)
    assert done.stderr.startswith("a: bundle written: .hairspring/bundles/a-")


def test_an_error_outranks_a_failure_and_stops_no_other_target(hs):
    hs.write("broken.c", "this is not C\n")
    text = hs.run("test", "broken.c", "lock-lease", expect=2).stdout
    assert "\nERROR   broken: " in text
    assert "\nFAILED  lock-lease (sim)\n" in text
    assert text.count("sandbox without") <= 1


def test_options_set_the_budget_and_the_limits(hs):
    outcome = hs.outcome("pubsub-atomic", "--trials", 3, "--budget-steps", 90000, expect=0)
    assert (outcome["trials"], outcome["steps_executed"]) == (3, 90000)
    limits = ["--memory-max", "1G", "--pids-max", 99, "--cpus", 1.5, "--trial-timeout-secs", 7, "--path", "."]
    hs.run("test", "lock-lease", *limits, expect=1)
    target = json.loads(listed(hs, "results")[0]["config_json"])["target"]
    expected = {"memory_max": 2**30, "pids_max": 99, "cpus": 1.5, "trial_timeout_secs": 7, "paths": ["."]}
    assert target == target | expected


def test_a_command_is_given_the_standard_variables_and_those_asked_for(hs):
    env = {"LC_TIME": "C", "TOKEN": "hunter2", "OTHER": "x"}
    hs.run("test", "--env", "TOKEN", "--env", "MODE=a=b", "--", "no such program", expect=None, env=env)
    (run,) = listed(hs, "results")
    target = json.loads(run["config_json"])["target"]
    assert (target["name"], target["command"], target["ad_hoc"]) == (
        "no_such_program",
        ["no such program"],
        True,
    )
    assert {"PATH", "HOME", "LANG", "LC_TIME", "TOKEN", "MODE"} <= set(target["env_names"])
    assert not {"OTHER", "HAIRSPRING_STATE_DIR"} & set(target["env_names"])
    assert "hunter2" not in json.dumps(run)


@pytest.mark.parametrize("folder", ["it's $HOME; `x`", "-dash", "new\nline\x1b\\é"])
def test_the_replay_hint_works_when_pasted_into_a_shell(hs, folder):
    hs.write("my conf.toml", '[target.t]\nkind = "sim"\nsim = "lock-lease"\n')
    text = hs.run("test", "t", "--config", "my conf.toml", f"--bundle-dir={folder}", expect=1).stdout
    hint = text.splitlines()[-1].removeprefix("replay it with: ")
    assert "\nreproduced: " in hs.run("-c", hint, program="bash", expect=1).stdout


def test_an_unwritable_bundle_folder_loses_nothing(hs):
    make_folder(hs.dir / "locked").chmod(0o555)
    done = hs.run("test", "lock-lease", "--bundle-dir", "locked", expect=1)
    assert "Permission denied" in done.stderr
    assert "bundle written" not in done.stdout
    hs.run("replay", done.stdout.split()[-1], expect=1)


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_lost_output_is_reported_and_loses_nothing(hs, redirection):
    for target, code in [("pubsub-atomic", 2), ("lock-lease", 1)]:
        done = hs.run("-c", f"hairspringctl test {target} {redirection}", program="sh", expect=code)
        assert "error: write to standard output" in done.stderr
    assert [run["state"] for run in listed(hs, "results")] == ["failed", "passed"]
    assert len(list(hs.dir.glob(".hairspring/bundles/*"))) == 1


def test_a_reader_that_has_gone_does_not_cost_the_bundle(hs):
    reader, writer = os.pipe()
    os.close(reader)
    process = hs.start("test", "lock-lease", stdout=writer)
    os.close(writer)
    assert "Broken pipe" in process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert len(list(hs.dir.glob(".hairspring/bundles/*"))) == 1


def test_a_terminal_gets_live_progress_and_ctrl_c_cancels(hs):
    terminal = Terminal(hs, "test", *ENDLESS, "lock-lease")
    terminal.expect("searching: ")
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.finish() == 130
    assert "\r\x1b[K\x1b[1;33mCANCELLED" in terminal.seen
    assert [run["state"] for run in listed(hs, "results")] == ["cancelled"]


def test_a_pipe_gets_plain_progress_that_stays_out_of_the_json(hs):
    process = hs.start("test", *ENDLESS, "--format", "json")
    assert re.fullmatch(
        r"  searching: \d+ trials?, \d+ steps, \d+ distinct, [\d.]+ s\n", process.stderr.readline()
    )
    process.send_signal(signal.SIGINT)
    (row,) = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, row["outcome"]["status"]) == (130, "cancelled")


@pytest.mark.parametrize(
    ("env", "codes"),
    [({}, r"\x1b\[[\d;]+m"), ({"NO_COLOR": "1"}, r"\x1b\[[\d;]+m"), ({"TERM": "dumb"}, r"\x1b")],
)
def test_colour_is_ours_alone_and_can_be_turned_off(hs, env, codes):
    hs.write("m.c", counter(label=r"\033]0;title\007\033[2J"))
    terminal = Terminal(hs, "test", "m.c", env=env)
    assert terminal.finish() == 1
    assert bool(re.search(codes, terminal.seen)) == (not env)
    assert "]0;title" in terminal.seen
    assert not re.search(r"\x1b\]|\x07|\x1b\[2J", terminal.seen)


def test_a_detached_run_can_be_shown_and_cancelled(hs):
    run = hs.run("test", *ENDLESS, "--detach").stdout.strip()
    wait_for(lambda: ", running, " in hs.run("show", run).stdout, "the run to start")
    assert "1 running" in hs.run("status").stdout
    assert hs.run("cancel", run).stdout == f"{run}: cancelled\n"
    wait_for(lambda: "CANCELLED pubsub-atomic" in hs.run("show", run).stdout, "the run to end")
    assert hs.run("cancel", run).stdout == f"{run}: had already ended\n"


def test_lists_are_newest_first_and_of_this_project(hs):
    hs.run("test", "pubsub-buggy", "pubsub-atomic", expect=1)
    other = make_folder(hs.root / "other")
    hs.run("test", "lock-lease", expect=1, cwd=other)
    lines = hs.run("results").stdout.splitlines()
    assert [line.split()[1:3] for line in lines] == [["passed", "pubsub-atomic"], ["failed", "pubsub-buggy"]]
    assert [run["target"] for run in listed(hs, "results", "--all", "--limit", 2)] == [
        "lock-lease",
        "pubsub-atomic",
    ]
    assert [line.split()[1] for line in hs.run("failures").stdout.splitlines()] == ["pubsub-buggy"]
    assert len(listed(hs, "failures", "--all")) == 2


def test_stored_runs_failures_and_bundles_read_as_they_were_reported(hs):
    text = hs.run("test", "lock-lease", expect=1).stdout
    bundle = (hs.dir / bundle_path(text)).read_text()
    (record,) = listed(hs, "failures")
    assert (
        text[text.index("FAILED") : text.index("bundle written")] in hs.run("show", record["run_id"]).stdout
    )
    assert text[text.index("FAILED") : text.index("  found after")] in hs.run("show", record["id"]).stdout

    shown, *_ = listed(hs, "show", record["run_id"])
    assert {"_kind", "run", "failures", "properties", "page"} <= set(shown)
    assert (shown["_kind"], shown["failures"][0]["id"]) == ("run", record["id"])
    assert listed(hs, "show", record["id"])[0]["bundle"] == bundle

    assert hs.run("bundle", "show", record["bundle_hash"]).stdout == bundle
    hs.run("bundle", "export", record["bundle_hash"][:8], "-o", "copy")
    assert (hs.dir / "copy").read_text() == bundle
    hs.run("bundle", "export", "0" * 64, "-o", "copy", expect=2)
    assert (hs.dir / "copy").read_text() == bundle
    assert "run_0000000000000000" in hs.run("show", "run_0000000000000000", expect=2).stderr


def test_status_and_shutdown_start_no_daemon(hs):
    assert hs.run("shutdown").stdout == hs.run("status").stdout == "hairspringd is not running\n"
    hs.run("results")
    assert json.loads(hs.run("status", "--json").stdout)["up"]
    assert hs.run("shutdown").stdout == "hairspringd has stopped\n"
    assert json.loads(hs.run("status", "--json").stdout) == {"up": False}


def test_doctor_finds_the_first_divergence(hs):
    hs.write("dice.c", counter(holds="true", step="if (++*count == 4) getrandom(count, 8, 0)"))
    text = hs.run("doctor", "pubsub-atomic", "dice.c", "--seeds", 3, "--steps", 50, expect=1).stdout
    assert text.startswith("pubsub-atomic: deterministic over 3 seeds x 50 steps\n")
    assert re.search(r"dice: NON-DETERMINISTIC \(seed 1, diverged at step \d\)\n  first run: ", text)


def test_doctor_checks_the_host(hs):
    assert hs.run("doctor").stdout.splitlines()[-1].startswith("result: ok: ")
    assert hs.run("doctor", "--backend", "sim").stdout.splitlines()[-1].startswith("result: ok: ")
    assert "result: CANNOT RUN hermit" in hs.run("doctor", "--backend", "hermit", expect=4).stdout
