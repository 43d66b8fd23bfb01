import subprocess
import textwrap

import pytest

from dynobox.engine.planning import prepare
from dynobox.records.plan import Filters


def skill(name, body="Do it."):
    return f"---\nname: {name}\ndescription: Use for {name}.\n---\n{body}\n"


def scenario(name, keys=""):
    return f"scenarios:\n  - {{id: {name}, run: 'true', {keys}}}\n"


class Repository:
    """Plans are made in this process, and nothing is run."""

    def __init__(self, path):
        self.path = path

    def git(self, *args):
        argv = [
            "git",
            "-c",
            "user.name=t",
            "-c",
            "user.email=t@localhost",
            "-c",
            "protocol.file.allow=always",
        ]
        done = subprocess.run([*argv, *args], cwd=self.path, check=True, capture_output=True, text=True)
        return done.stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return self

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-qm", "A change", "--allow-empty")
        return self.git("rev-parse", "HEAD")

    def plan(self, ref="HEAD", path=".", filters=None, **options):
        plan = prepare(self.path / path, filters or Filters(), changed=ref, **options).plan
        assert not plan.problems
        return plan

    def runs(self, *args, **options):
        """The ids of the affected scenarios, or "everything"."""
        plan = self.plan(*args, **options)
        if plan.changes.everything:
            assert not any(each.unaffected for each in plan.trials)
            return "everything"
        return {each.cell.scenario.id for each in plan.trials if not each.unaffected}

    def after_editing(self, name, **options):
        file = self.path / name
        before = file.read_bytes() if file.exists() else None
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes((before or b"new") + b"\n")
        try:
            return self.runs(**options)
        finally:
            file.unlink() if before is None else file.write_bytes(before)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    made = Repository(tmp_path / "my [projé]")
    made.path.mkdir()
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "no-config"))
    monkeypatch.chdir(made.path)
    made.git("init", "-qb", "main")
    return made


@pytest.fixture
def two(repo):
    """Two skills with a scenario each, in a suite that lies in a subfolder."""
    repo.commit(
        {
            "evals/dynobox.yaml": "ignore: [../docs/**, '../**/*.md']",
            "evals/a.dyno.yaml": scenario("a", "skills: ../skills/a"),
            "evals/b.dyno.yaml": scenario("b", "skills: ../skills/b"),
            "skills/a/SKILL.md": skill("a"),
            "skills/b/SKILL.md": skill("b"),
            "docs/guide.txt": "A guide.",
            "src/app.py": "pass",
        }
    )
    plan = repo.plan
    repo.plan = lambda ref="HEAD", path="evals", **options: plan(ref, path, **options)
    return repo
