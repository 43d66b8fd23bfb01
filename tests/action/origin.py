"""A repository on GitHub, and checkouts of it as actions/checkout makes them."""

import os

from tests.action import github
from tests.packaging.checkout import call, commit_all, write

_ENV = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.test")
    return call("git", *identity, *arguments, cwd=folder, env=_ENV).strip()


class Origin:
    def __init__(self, folder, files, url=None):
        self.folder, self.url = commit_all(write(folder, files)), url or folder.as_uri()
        git(folder, "config", "uploadpack.allowFilter", "true")

    def commit(self, branch, files):
        """A new branch starts at main."""
        new = not git(self.folder, "branch", "--list", branch)
        git(self.folder, "switch", *(("--create", branch, "main") if new else (branch,)))
        git(write(self.folder, files), "add", "--all")
        git(self.folder, "commit", "--message", "Change")
        return git(self.folder, "rev-parse", "HEAD")

    def pull_request(self, head, base):
        """Makes refs/pull/1/merge, and gives the event."""
        git(self.folder, "switch", "--detach", "main")
        git(self.folder, "merge", "--no-ff", "--message", "Merge", head)
        git(self.folder, "update-ref", "refs/pull/1/merge", "HEAD")
        return {"number": 1, "pull_request": {"base": {"sha": base, "ref": "main"}, "head": {"sha": head}}}

    def checkout(self, ref, folder, depth=1, persist=False):
        commit = git(self.folder, "rev-parse", ref)
        folder.mkdir(parents=True)
        git(folder, "init")
        git(folder, "remote", "add", "origin", self.url)
        extent = [f"--depth={depth}"] if depth else ["+refs/heads/main:refs/remotes/origin/main"]
        name = "refs/remotes/pull/1/merge" if ref.endswith("/merge") else f"refs/remotes/origin/{ref}"
        git(folder, "fetch", "--no-tags", self.folder.as_uri(), f"+{commit}:{name}", *extent)
        git(folder, "checkout", *(["-B", "main"] if ref == "main" else []), commit)
        if persist:
            header = f"http.{self.url.removesuffix(github.REPOSITORY)}.extraheader"
            git(folder, "config", header, f"AUTHORIZATION: basic {github.LOGIN}")
        return folder
