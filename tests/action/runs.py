"""Workflow runs of one repository, with the action's steps taken in the order of action.yml."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from dynobox import action
from tests.action import github
from tests.action.test_command import read_outputs
from tests.packaging.checkout import write


class Run:
    def __init__(self, server, checkout, number, event="push", branch="main", *, fork=False, **env):
        self.server, self.checkout, self.number, self.attempt = server, checkout, number, 1
        self.store = github.start_run(server.folder, number, event, branch, fork)
        self.cache = self.store.parent / "cache"
        payload = self.store.parent / "event.json"
        payload.write_text(json.dumps(env.pop("payload", {})))
        self.env = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_API_URL": server.url,
            "GITHUB_SERVER_URL": server.url,
            "GITHUB_REPOSITORY": github.REPOSITORY,
            "GITHUB_RUN_ID": str(number),
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": str(payload),
            "GITHUB_REF": "refs/pull/1/merge" if event == "pull_request" else f"refs/heads/{branch}",
            "GITHUB_SHA": f"{number:x}" * 12,
            "GITHUB_WORKSPACE": str(checkout),
            **env,
        }

    def again(self, *, all_jobs=False):
        self.attempt += 1
        if all_jobs:
            shutil.rmtree(self.store)
            self.store.mkdir()
        return self

    def job(self, command="", *, job="agents", **inputs):
        """Gives every step's outputs, with `log` and `summary`."""
        temp = self.store.parent / f"job-{len(list(self.store.parent.iterdir()))}"
        write(temp, {"outputs": "", "summary": ""})
        env = self.env | {
            "GITHUB_JOB": job,
            "GITHUB_RUN_ATTEMPT": str(self.attempt),
            "GITHUB_OUTPUT": str(temp / "outputs"),
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "RUNNER_TEMP": str(temp),
        }
        log = []

        def step(name, **more):
            with chdir(self.checkout):
                done = CliRunner().invoke(action.command, [name], env=env | more, catch_exceptions=False)
            log.append(done.output)
            assert done.exit_code == 0 or name == "perform", done.output
            return read_outputs(temp / "outputs")

        given = {f"DYNOBOX_INPUT_{key.upper()}": str(value) for key, value in inputs.items()}
        outputs = step("begin", DYNOBOX_INPUT_COMMAND=command, **given)
        env |= {"DYNOBOX_WORK": outputs["work"], "DYNOBOX_ARTIFACTS": outputs["artifacts"]}
        self._download(outputs)
        for name in ("recall", "base"):
            if name in outputs:
                outputs = step(name, DYNOBOX_INPUT_TOKEN=github.TOKEN)
        for name, wanted in (("clis", "install"), ("rerun", "earlier"), ("perform", "work")):
            if wanted in outputs:
                outputs = step(name)
        if "recall" in outputs:
            step("remember", DYNOBOX_OWN_RUN=outputs.get("own-run", ""))
        outputs = step("finish")
        self._upload(outputs)
        return outputs | {"log": "".join(log), "summary": (temp / "summary").read_text(encoding="utf-8")}

    def _download(self, outputs):
        for kind in ("plans", "results", "earlier"):
            found = list(self.store.glob(outputs[kind])) if kind in outputs else []
            for each in found:
                shutil.copytree(each, Path(outputs["work"], kind, each.name if found[1:] else ""))
        if saved := "attempts-key" in outputs and sorted(self.cache.glob(outputs["attempts-prefix"] + "*")):
            shutil.copytree(saved[-1], outputs["attempts-path"])

    def _upload(self, outputs):
        if "attempts" in outputs and outputs["verdict"] == "failed":
            shutil.copytree(outputs["attempts-path"], self.cache / outputs["attempts-key"])
        for kind in ("results", "evidence", "state", "dashboard"):
            if name := outputs.get(f"{kind}-name"):
                if kind == "state":
                    shutil.rmtree(self.store / name, ignore_errors=True)
                shutil.copytree(outputs[f"{kind}-path"], self.store / name)
                (self.store / name).touch()
