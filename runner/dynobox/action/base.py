"""`changed`: finds the commit that a pull request or merge group is compared with, and fetches it.

It is fetched into a repository of its own, so the user's checkout stays as it is.
"""

import base64
import json
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from dynobox.action.inputs import AUTO
from dynobox.action.job import Job
from dynobox.action.notes import note
from dynobox.capture import captured

GIT_SECONDS = 180
_BASE, _SNAPSHOT, _GRAPH, _HEADER = "base", "base.git", "graph.git", "DYNOBOX_GIT_HEADER"


class _Unknown(Exception):
    """There is no base to compare with."""


def fetch_base(job: Job) -> int:
    event = job.env.get("GITHUB_EVENT_NAME")
    if event not in ("pull_request", "merge_group"):
        note(
            job, f"Every scenario runs: `changed` is for pull requests and merge queues, and this is {event}."
        )
        return 0
    try:
        git, ref = _Git(job), job.inputs.text("changed")
        base = _of_event(job, git) if ref == AUTO else git.local(ref) or git.fork_point(ref, git.head)
        if base == git.head:
            raise _Unknown("the base itself is checked out")
        if not git.local(base):
            git.fetch(_SNAPSHOT, "--depth=1", base)
    except _Unknown as error:
        note(job, f"Every scenario runs, because the changes are not known: {error}.", "warning")
    else:
        (job.work / _BASE).write_text(base, encoding="utf-8")
    return 0


def changed_flag(job: Job) -> list[str]:
    """Also lets this process's git read the fetched commit."""
    if not (job.work / _BASE).exists():
        return []
    if (job.work / _SNAPSHOT).exists():
        os.environ["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = str(job.work / _SNAPSHOT / "objects")
    return [f"--changed={(job.work / _BASE).read_text(encoding='utf-8')}"]


def _of_event(job: Job, git: "_Git") -> str:
    try:
        payload = json.loads(Path(job.env["GITHUB_EVENT_PATH"]).read_bytes())
    except (KeyError, OSError, ValueError):
        raise _Unknown("the event in GITHUB_EVENT_PATH cannot be read") from None
    match payload:
        case {"merge_group": {"base_sha": str(parent), "base_ref": str(branch), "head_sha": git.head}}:
            # The parent may be the entry ahead, and a queue can be set to merge that on this one's check.
            return git.fork_point(branch, parent)
        case {"pull_request": {"base": {"sha": str(base)}, "head": {"sha": git.head}}}:
            return git.fork_point(base, git.head)
        case {"pull_request": {"head": {"sha": head}}} if git.parents[1:] == [head]:
            return git.parents[0]  # the event's own base may be older than the one that was merged
    raise _Unknown("the checkout is not the commit that the event names, nor a merge of it")


class _Git:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._token = job.env.get("DYNOBOX_INPUT_TOKEN", "").strip()
        self._login = base64.b64encode(f"x-access-token:{self._token}".encode()).decode()
        path = Path(*job.inputs.paths()[:1])
        self._top = str(path if path.is_dir() else path.parent)
        self._top = self._run("rev-parse", "--show-toplevel")
        self.head = self._run("rev-parse", "HEAD")
        # A shallow commit has no parents for other commands, but its own text names them.
        fields = self._run("cat-file", "commit", "HEAD").partition("\n\n")[0]
        self.parents: list[str] = re.findall(r"^parent (\w+)$", fields, re.MULTILINE)

    def local(self, ref: str) -> str | None:
        with suppress(_Unknown):
            return self._run("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        return None

    def fork_point(self, ref: str, commit: str) -> str:
        """Where `commit` left `ref`. Only commits are fetched for that, and no files."""
        if self._run("rev-parse", "--is-shallow-repository") == "false" and (known := self.local(ref)):
            return self._run("merge-base", "--end-of-options", known, commit)
        name = ref.removeprefix("refs/remotes/").removeprefix("origin/")
        graph = self.fetch(_GRAPH, "--filter=tree:0", f"{name}:refs/base", f"{commit}:refs/tip")
        return self._run(graph, "merge-base", "refs/base", "refs/tip")

    def fetch(self, repository: str, extent: str, *refs: str) -> str:
        """Gives the option that names the new repository."""
        folder = self._job.work / repository
        self._run("init", "--quiet", "--bare", "--template=", str(folder))
        # Only GitHub gets the token, whatever the origin is, and it is in no file or command line.
        header = f"http.{self._job.env.get('GITHUB_SERVER_URL', 'https://github.com')}/.extraheader"
        signed = ("-c", f"{header}=", f"--config-env={header}={_HEADER}", "-c", "http.followRedirects=false")
        options = ("--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", extent)
        origin, there = self._run("remote", "get-url", "origin"), f"--git-dir={folder}"
        self._run(there, *(signed if self._token else ()), "fetch", *options, "--", origin, *refs)
        return there

    def _run(self, *args: str) -> str:
        env = {**self._job.env, "GIT_TERMINAL_PROMPT": "0", _HEADER: f"Authorization: Basic {self._login}"}
        try:
            done = captured(["git", "-C", self._top, *args], env=env, timeout=GIT_SECONDS)
        except OSError as error:
            raise _Unknown(f"git could not be run: {error.strerror}") from None
        except subprocess.TimeoutExpired:
            raise _Unknown(f"git did not answer in {GIT_SECONDS} s") from None
        if done.returncode:
            causes = re.findall(r"^(?:fatal|error): (.*)", done.stderr, re.MULTILINE)
            said = re.sub(r"//[^/\s]*@", "//", causes[0] if causes else done.stderr.strip())
            raise _Unknown(f"git says: {said}" if said else "the checkout and the base share no history")
        return done.stdout.removesuffix("\n")
