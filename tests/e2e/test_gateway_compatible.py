# SPDX-License-Identifier: Apache-2.0
"""Every flag and field that a client of the Rust Hairspring may rely on is there."""

from gateways import TOKENS, serve, write_dice, write_tokens
from harness import wait_for

FLAGS = """--workers 1 --rate-limit 0 --register-limit 100 --max-connections 512 --max-replays 2
    --max-confirmations 1 --organisation Acme --trusted-proxy 127.0.0.2,::1"""


def under(name, fields):
    return " ".join(f"{name}.{field}" for field in fields.split())


RUN = """id target backend mode seed state steps trials inconclusive distinct_schedules work error created_at
    started_at finished_at config_json build_id catalog_size stopped_at_first_failure ingest_attempt
    ingest_incomplete"""
FAILURE = "id run_id target message original_len shrunk_len bundle_hash created_at"
STEP = "index action_id label state"
ENDING = "completion.kind completion_label stopped_at_first_failure ingest_incomplete unverified_worker_data"
SUMMARY = f"catalog_size counts first_failing_seed guest.note guest.violation_ids guest.unmet_ids {ENDING}"
HEADER = f"""trials_judged trials_rated trials_claimable distinct_schedules workers_contributing
    workers_untrusted {under("excluded", "degraded perturbing inconclusive report_missing")} {ENDING}"""
PROPERTY = """idx status kind must_hit rate.kind rate.basis rate.n rate_text unmet trials trials_rated
    trials_claimable trials_unreported trials_degraded trials_perturbing trials_conflicted trials_hit
    trials_true trials_false failures_seen_in_inconclusive_trials evals first_failing_seed
    guest.id guest.msg guest.loc"""
TRIAL = """seq seed verdict class failing_count failing_idx digest_unreadable digest_capped timed_out degraded
    perturbing report_missing rated claimable exit_code signal behaviour_hash schedule_fp syscalls work_ops
    elapsed_ms worker_trusted attempt kept has_detail has_output guest.reason guest.failing_ids"""
CHECK = """id confirmation_id ordinal kind status counts.passed counts.failed counts.inconclusive artefacts
    environment started_at finished_at created_at runner_trusted guest.command guest.detail"""
WORKER = f"""id name state trusted capabilities caps_json registered_at last_seen leased_jobs
    {under("current_jobs", "run_id kind lease_until attempts")}"""
CAPABILITIES = "replay confirm shrink strict_verify snapshot_branch fault_injection multi_process"
PAGE = "run_id next_cursor scanned_trials"

REPLIES = {
    "/health": "status version organisation",
    "/me": "role roles open_mode label confirm.max_running confirm.wall_secs "
    + under("can", "read run admin confirm"),
    "/targets": under(
        "targets", "name kind description budget backend " + under("capabilities", CAPABILITIES)
    ),
    "/runs?limit=1": f"next_cursor {under('runs', RUN)}",
    "/runs/{run}": f"""{under("run", RUN)} {under("properties", SUMMARY)} {under("failures", FAILURE)}
        {under("failures.finding", "status checks environment_pinned")} sweep_partial
        {under("sweep", "trials passes violations inconclusive unusable infra first_failing_seeds")}""",
    "/runs/{run}/properties": f"""run_id headline notes counts_by_status total next_cursor guest_note
        {under("header", HEADER)} {under("claim", "allowed text chips caveats withheld")}
        {under("properties", PROPERTY)}""",
    "/runs/{run}/properties/1": f"""{PAGE} seeds_kind seeds.seed seeds.seq completion_label guest_note
        {under("property", PROPERTY)}""",
    "/runs/{run}/trials": f"{PAGE} guest_note {under('trials', TRIAL)}",
    "/runs/{run}/trials/0": f"""run_id guest.detail guest.schedule output_streams guest_note
        output_omitted_bytes.stdout output_omitted_bytes.stderr {under("trial", TRIAL)}""",
    "/runs/{run}/strip": f"{PAGE} first_seq codes legend.code legend.name",
    "/runs/{run}/coverage": "run_id trials downsampled " + under("points", "seq ids_hit ids_true schedules"),
    "/failures": under("failures", FAILURE),
    "/failures/{failure}": f"bundle {under('record', FAILURE)} {under('steps', STEP)}",
    "/failures/{failure}/checks": "failure_id finding confirmation_id environment_pinned "
    + under("checks", CHECK),
    "/failures/{failure}/confirm": "enabled state",
    "/search?q=dice": "runs failures targets properties seeds schedules more "
    + under("scope", "per_group property_runs recent_runs"),
    "/workers": f"queue.queued queue.running {under('workers', WORKER)}",
}
EVENTS = {
    "started": "worker",
    "progress": "steps trials message",
    "cancelled": "",
    "finished": "state inconclusive distinct_schedules work",
}


def has(value, names):
    """A list must have rows, and each of them the field."""
    if not names:
        return True
    if isinstance(value, list):
        return bool(value) and all(has(row, names) for row in value)
    return isinstance(value, dict) and names[0] in value and has(value[names[0]], names[1:])


def lacking(value, fields):
    return [field for field in fields.split() if not has(value, field.split("."))]


def test_flags_replies_and_events(hs):
    write_dice(hs)
    with serve(hs, *FLAGS.split(), "--tokens-file", write_tokens(hs), token=TOKENS["run"]) as gateway:
        run = gateway.start("dice", mode="sweep", seed=1)
        failure = gateway.finish(run)["failures"][0]["id"]
        gateway.post(f"/failures/{failure}/confirm", expect=202)
        wait_for(lambda: gateway.get(f"/failures/{failure}/checks")["checks"], "the checks")
        replayed = gateway.post("/replay", {"bundle": gateway.get(f"/failures/{failure}")["bundle"]})
        assert lacking(replayed, f"reproduced {under('steps', STEP)}") == []

        endless = gateway.start_endless()
        live = gateway.events(endless)
        seen = [next(live), next(live)]
        for path, fields in REPLIES.items():
            assert lacking(gateway.get(path.format(run=run, failure=failure)), fields) == [], path
        gateway.post(f"/runs/{endless}/cancel")
        events = {name: data for _, name, data in [*seen, *live]}
        for name, fields in EVENTS.items():
            assert lacking(events[name], fields) == [], name
        assert next(gateway.events(endless, token=TOKENS["read"])) == (1, "started", {})
