# SPDX-License-Identifier: Apache-2.0
"""Runs the GitHub Action's own steps as a runner would.

As a program, it prints the action as a workflow, since actionlint does not look inside a composite action.
"""

import re
import tempfile
from pathlib import Path

import yaml

FOLDER = Path(__file__).resolve().parent.parent / "packaging/action"
ACTION = yaml.safe_load((FOLDER / "action.yml").read_text())
EXPRESSION = re.compile(r"\$\{\{ (.*?) \}\}")
CONDITION = re.compile(r"\$\{\{ !cancelled\(\) && (\S+) (==|!=) '(.*)' \}\}")


class Job:
    """Steps that call other actions are not run: `uploads` has what each was given, by its name."""

    def __init__(self, hs, folder, **given):
        self.hs, self.folder, self.log, self.status, self.uploads = hs, folder, "", 0, {}
        self.temp = Path(tempfile.mkdtemp(dir=hs.root))
        self.temp.chmod(0o777)
        self.context = {"github.run_number": "5"}
        inputs = {name: self.fill(about["default"]) for name, about in ACTION["inputs"].items()}
        for name, value in given.items():
            assert name.replace("_", "-") in inputs
            inputs[name.replace("_", "-")] = str(value)
        self.context |= {f"inputs.{name}": value for name, value in inputs.items()}
        for step in filter(self.is_due, ACTION["runs"]["steps"]):
            if "run" in step:
                self.run(step)
            else:
                self.uploads[step["uses"].split("@")[0]] = {k: self.fill(v) for k, v in step["with"].items()}
        self.exit_code = self.fill(ACTION["outputs"]["exit-code"]["value"])

    def fill(self, text):
        return EXPRESSION.sub(lambda match: self.context.get(match[1], ""), str(text))

    def is_due(self, step):
        if "if" not in step:
            return self.status == 0
        name, operator, value = CONDITION.fullmatch(step["if"]).groups()
        return (self.context.get(name, "") == value) == (operator == "==")

    def read(self, name):
        return (self.temp / name).read_text() if (self.temp / name).exists() else ""

    def run(self, step):
        assert "${{" not in step["run"]
        env = {name: self.fill(value) for name, value in step["env"].items()} | {
            "GITHUB_ACTION_PATH": str(self.folder),
            "GITHUB_OUTPUT": str(self.temp / step["id"]),
            "GITHUB_PATH": str(self.temp / "path"),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary"),
            "RUNNER_ENVIRONMENT": "self-hosted",
            "RUNNER_TEMP": str(self.temp),
            "HAIRSPRING_STATE_DIR": None,
        }
        shell = ["--noprofile", "--norc", "-eo", "pipefail", "-c", f"exec 2>&1\n{step['run']}"]
        done = self.hs.run(*shell, program=step["shell"], env=env, expect=None, timeout=900)
        self.status, self.log = done.returncode, self.log + done.stdout
        for line in self.read(step["id"]).splitlines():
            name, value = line.split("=", 1)
            self.context[f"steps.{step['id']}.outputs.{name}"] = value

    def artifact(self):
        """The files that the artifact would hold."""
        roots = [self.hs.dir / name for name in self.uploads["actions/upload-artifact"]["path"].split()]
        return sorted(path for root in roots for path in (root, *root.rglob("*")) if path.is_file())


def as_workflow():
    inputs = {name: about | {"type": "string"} for name, about in ACTION["inputs"].items()}
    outputs = {name: about["value"] for name, about in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-24.04", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    return {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}


if __name__ == "__main__":
    print(yaml.safe_dump(as_workflow(), sort_keys=False))
