"""Runs a workflow that uses this action under act: on this machine, offline, with no container engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.action import github
from tests.packaging.checkout import (
    BASE_PYTHON,
    TOOLS,
    call,
    commit_all,
    export,
    offline_env,
    user_env,
    write,
)

STANDINS = Path(__file__).parent / "standins"
WORKFLOW = ".github/workflows/main.yml"


@dataclass
class ActRun:
    code: int
    records: list[dict]
    log: str
    store: Path  # one folder for each uploaded artifact

    def annotations(self, level="error"):
        """Each has `message` and its properties: `file`, `line`, `title`."""
        return [
            {**(record.get("kvPairs") or {}), "message": record["arg"]}
            for record in self.records
            if record.get("command") == level
        ]

    @property
    def summary(self):
        return "".join(record["content"] for record in self.records if record.get("command") == "summary")

    @property
    def artifacts(self):
        return {folder.name: folder for folder in self.store.iterdir()}

    def results(self, job):
        return [
            each["jobResult"] for each in self.records if each.get("jobID") == job and "jobResult" in each
        ]

    def printed(self, step_id):
        return "".join(
            record["msg"]
            for record in self.records
            if record.get("raw_output") and record.get("stepID") == [step_id]
        )


def _own_network():
    """A command prefix that leaves only loopback, where this user may make a network namespace."""
    ip = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    unshare = shutil.which("unshare")
    if not (ip and unshare) or subprocess.run([unshare, "-n", "true"], capture_output=True).returncode:
        return []
    return [unshare, "-n", "sh", "-c", '"$0" link set lo up && exec "$@"', ip]


def _local_actions(action):
    """act matches a ref letter for letter, so the refs are read from action.yml."""
    used = re.findall(
        r"uses: (actions/([\w-]+)[\w/]*(@\S+))", (action / "action.yml").read_text(encoding="utf-8")
    )
    folders = {"org/dynobox@v1": action} | {f"actions/{name}{at}": STANDINS / name for _, name, at in used}
    return [f"--local-repository={ref}={folder}" for ref, folder in folders.items()]


def act(scratch, workflow, files, *, env=None, event="push"):
    """Runs `workflow` in a new repository that holds `files`. `env` is given to every step."""
    repository = commit_all(write(scratch / "repository", {**files, WORKFLOW: workflow}))
    call("git", "remote", "add", "origin", "https://example.test/org/project.git", cwd=repository)
    return act_in(scratch, repository, scratch / "github", env=env, event=event)


def act_in(scratch, checkout, server, number=1, *, env=None, event="push", branch="main", payload=None):
    """Runs the workflow of a checkout as run `number`. The folder `server` has GitHub's earlier runs."""
    # act 0.2.89 does not lock its table of local actions, so parallel jobs now and then crash act itself.
    for attempt in range(3):
        folder = scratch / f"again-{attempt}" if attempt else scratch
        shutil.rmtree(server / "runs" / str(number), ignore_errors=True)
        store = github.start_run(server, number, event, branch)
        more = {"GITHUB_RUN_ID": number, **(env or {})}
        run = _act_once(
            write(folder, {"event.json": json.dumps(payload or {})}), checkout, store, more, event
        )
        if "fatal error: concurrent map" not in run.log:
            break
    return run


def _act_once(scratch, repository, store, env, event):
    temp = scratch / "tmp"  # a killed job cannot remove its scratch
    temp.mkdir()
    standins = {"STANDIN_PYTHON": BASE_PYTHON, "STANDIN_STORE": store}
    step_env = {**offline_env(), "npm_config_offline": "true", "TMPDIR": temp, **standins, **env}
    argv = [
        *_own_network(),
        *(sys.executable, "-P", github.__file__, store.parents[2]),
        TOOLS / "act",
        event,
        f"--eventpath={scratch / 'event.json'}",
        f"--workflows={WORKFLOW}",
        "--json",
        "--platform=ubuntu-latest=-self-hosted",
        # Left alone, act fetches actions, looks for an engine, asks gh for a token and listens outward.
        "--action-offline-mode",
        "--container-daemon-socket=-",
        f"--secret=GITHUB_TOKEN={github.TOKEN}",
        "--artifact-server-addr=127.0.0.1",
        "--cache-server-addr=127.0.0.1",
        f"--cache-server-path={scratch / 'cache'}",
        f"--action-cache-path={scratch / 'act'}",
        *_local_actions(export(scratch / "action")),
        *(f"--env={name}={value}" for name, value in step_env.items()),
    ]
    done = subprocess.run(
        argv,
        cwd=repository,
        env={
            **user_env(scratch / "home"),
            "ACT_DISABLE_VERSION_CHECK": "1",
            "GOMAXPROCS": "1",  # makes that crash rare
            "DOCKER_HOST": f"unix://{scratch}/none.sock",
        },
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        timeout=500,
    )
    lines = done.stdout.split("\n")
    records = [json.loads(line) for line in lines if line.startswith("{")]
    log = [record["msg"].rstrip() for record in records] + [x for x in lines if not x.startswith("{")]
    return ActRun(done.returncode, records, "\n".join(log), store)
