# SPDX-License-Identifier: Apache-2.0
"""A served project, and a browser's tab on it."""

import json
import os
import shutil
import subprocess
import urllib.request
from pathlib import Path

from harness import REPOSITORY, give_to_user, wait_for
from playwright.sync_api import expect

TOKENS = {"read": "a-token-that-reads", "run": "a-token-that-runs-too"}
CONFIG = """
[target.bank]
kind = "process"
description = "Two withdrawals that can overdraw the account"
command = ["./bank"]

[target.bank-fixed]
kind = "process"
description = "The same, with the check and the debit under one lock"
command = ["./bank", "fixed"]
budget = { max_trials = 300 }

[target.clerks]
kind = "sim"
description = "Two clerks who each check the balance first"
sim = "clerks.c"
"""

expect.set_options(timeout=60_000)


def launch(playwright):
    name = os.environ.get("HAIRSPRING_TEST_CHROMIUM", "chromium")
    program = shutil.which(name)
    assert program, f"there is no {name}; tests/web/run installs Chromium"
    return playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


def build_bank(project, *flags):
    subprocess.run(["cc", "-g", "-O1", "-pthread", *flags, "-o", "bank", "bank.c"], cwd=project.dir, check=True)
    give_to_user(project.dir / "bank")


class Server:
    """`hairspringctl serve` on the manual's examples, and on the targets of `config`."""

    def __init__(self, project, *options, config="", tokens=False):
        self.project = project
        project.write("bank.c", (REPOSITORY / "docs/examples/bank/bank.c").read_text())
        project.write("clerks.c", (REPOSITORY / "docs/examples/bank.c").read_text())
        project.write("hairspring.toml", CONFIG + config)
        build_bank(project)
        self.options = ["--rate-limit", 0, *options]
        if tokens:
            lines = "".join(f"{token}:{role}\n" for role, token in TOKENS.items())
            self.options += ["--tokens-file", project.write("../tokens", lines)]
            (project.root / "tokens").chmod(0o600)
        self.url = "http://127.0.0.1:0"
        self.start()

    def start(self):
        address = self.url.removeprefix("http://")
        self.process = self.project.start("serve", "--addr", address, *self.options, stderr=subprocess.DEVNULL)
        line = self.process.stdout.readline()
        assert "listening on" in line, "the server did not start"
        self.url = line.split()[-1].rstrip("/")

    def stop(self):
        self.process.terminate()
        self.process.wait(30)
        self.process.stdout.close()

    def api(self, path, body=None):
        headers = {"Authorization": f"Bearer {TOKENS['run']}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/api{path}", body and json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
            return json.load(reply)

    def run(self, target, mode="search", seed="1", **budget):
        """Runs a target to its end, and returns the reply for the run."""
        run = self.api("/runs", {"target": target, "mode": mode, "seed": seed, "budget": budget})["run"]
        wait_for(lambda: self.api(f"/runs/{run['id']}")["run"]["finished_at"], "the run to end", 120)
        return self.api(f"/runs/{run['id']}")


class Tab:
    """Keeps, in `faults`, whatever a page should never do."""

    def __init__(self, browser, server, **options):
        self.server = server
        self.faults = []
        self.context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options)
        self.page = page = self.context.new_page()
        page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(f"uncaught: {error}"))
        page.on("dialog", lambda dialog: (self.faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", self.check_request)

    def check_request(self, request):
        if not request.url.removeprefix("blob:").startswith(f"{self.server.url}/"):
            self.faults.append(f"request to {request.url}")

    def open(self, address):
        self.page.goto("about:blank")
        self.page.goto(f"{self.server.url}/#{address}")
        self.settle()
        return self.page

    def settle(self):
        expect(self.page.locator("h1")).to_be_visible()
        expect(self.page.locator("[aria-busy=true], .empty[role=status], .picture:empty:visible")).to_have_count(0)

    def forgive(self, text):
        """Drops the browser's complaints about a failed request, which the test has caused."""
        assert any(text in fault for fault in self.faults)
        self.faults = [fault for fault in self.faults if text not in fault]

    def audit(self):
        """Fails on any finding of axe, however minor, and on a page that scrolls sideways."""
        self.settle()
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(Path(os.environ["HAIRSPRING_TEST_AXE"]).read_text())
        violations = self.page.evaluate("axe.run({preload: false}).then((report) => report.violations)")
        found = [(one["id"], node["html"], node["failureSummary"]) for one in violations for node in one["nodes"]]
        assert not found, self.page.url
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), self.page.url
