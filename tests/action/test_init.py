"""When the workflow from `init` runs, and what."""

from contextlib import chdir

import pytest
import yaml
from click.testing import CliRunner

from dynobox.cli import init
from dynobox.engine.planning import prepare
from dynobox.records.plan import Filters
from tests.check.shipped import prompt
from tests.packaging.checkout import call, commit_all, write


def triggers(folder, **env):
    with chdir(folder):
        assert CliRunner().invoke(init.command, env=env).exit_code == 0
    return yaml.safe_load((folder / ".github/workflows/dynobox.yml").read_text(encoding="utf-8"))[True]


@pytest.mark.parametrize(
    ("branch", "pattern"), [("stable", "stable"), ("1.10", "1.10"), ("c++/#HARNESS", r"c\+\+/#HARNESS")]
)
def test_only_the_default_branch_of_a_clone_runs_on_a_push(tmp_path, branch, pattern):
    origin = commit_all(write(tmp_path / "origin", {"a": ""}))
    call("git", "switch", "-c", branch, cwd=origin)
    call("git", "clone", origin, tmp_path / "clone")
    call("git", "switch", "-c", "add-evals", cwd=tmp_path / "clone")
    expected = {"pull_request": None, "push": {"branches": [pattern]}, "merge_group": None}
    found = triggers(tmp_path / "clone")
    assert (list(found.pop("workflow_dispatch")["inputs"]), found) == (["rebaseline"], expected)


def test_without_a_remote_a_usual_name_comes_before_the_branch_in_hand(tmp_path):
    commit_all(write(tmp_path, {"a": ""}))
    call("git", "branch", "-m", "master", cwd=tmp_path)
    call("git", "switch", "-c", "add-evals", cwd=tmp_path)
    assert triggers(tmp_path)["push"] == {"branches": ["master"]}


def test_a_new_repository_has_only_its_first_branch(tmp_path):
    call("git", "init", "-b", "first", cwd=tmp_path)
    assert triggers(tmp_path)["push"] == {"branches": ["first"]}


def test_without_git_it_is_main(tmp_path):
    assert triggers(tmp_path, PATH=str(tmp_path))["push"] == {"branches": ["main"]}


DOCS = dict.fromkeys(("README.md", "README.zh-CN.md", "LICENSE", "docs/a.md", ".github/SECURITY.md"), "Text.")
SKILLS = {f"skills/{name}/SKILL.md": prompt(name) for name in "ab"}
PLUGIN = SKILLS | {".claude-plugin/plugin.json": '{"name": "diary"}'}
LINKING = {"skills/b/SKILL.md": prompt("b", body="Read [the guide](../../docs/a.md).")}


@pytest.mark.parametrize(
    ("files", "changed", "runs"),
    [
        ({}, DOCS, False),
        (SKILLS, DOCS, False),
        (PLUGIN, DOCS, False),
        (PLUGIN | LINKING, ["docs/a.md"], True),
        (PLUGIN, ["NOTES.md"], True),
        (PLUGIN, [".github/workflows/dynobox.yml"], True),
        (SKILLS | {"docs/skills/c/SKILL.md": prompt("c")}, ["docs/a.md"], True),
    ],
    ids=["nothing", "skills", "plugin", "linked", "unusual", "workflow", "skill in docs"],
)
def test_a_change_to_the_usual_documentation_runs_nothing(tmp_path, files, changed, runs):
    triggers(write(tmp_path, DOCS | files))
    write(commit_all(tmp_path), dict.fromkeys(changed, "New."))
    plan = prepare(tmp_path, Filters(), changed="HEAD").plan
    assert (plan.problems, plan.warnings) == ((), ())
    assert any(not each.unaffected for each in plan.trials) == runs


def test_a_page_that_is_also_the_instructions_is_not_ignored(tmp_path):
    (write(tmp_path, DOCS) / "CLAUDE.md").symlink_to("README.md")
    triggers(tmp_path)
    ignored = yaml.safe_load((tmp_path / "dynobox.yaml").read_text())["ignore"]
    assert set(ignored) == {"README.zh-CN.md", "LICENSE", ".github/SECURITY.md", "docs/**"}
