"""Which paths count as changed."""

import os

import pytest

from tests.changed.conftest import Repository, scenario, skill


def test_a_claim_beats_ignore_and_an_unclaimed_path_runs_everything(two):
    assert two.runs() == set()
    assert two.after_editing("docs/guide.txt") == set()
    assert two.after_editing("skills/a/SKILL.md") == {"a"}
    assert two.after_editing("evals/b.dyno.yaml") == {"b"}
    assert two.after_editing("evals/dynobox.yaml") == "everything"
    two.write({"src/new.py": "pass"})
    assert "no scenario claims src/new.py" in two.plan().changes.everything


def test_only_the_branchs_own_changes_count(two):
    base = two.git("rev-parse", "HEAD")
    two.commit({"src/app.py": "moved on"})
    two.git("checkout", "-qb", "topic", base)
    two.commit({"skills/a/notes.txt": "committed"})
    changes = two.plan("main").changes
    assert (changes.base, changes.paths) == (base, ("skills/a/notes.txt",))
    two.write({"skills/b/notes.txt": "untracked"})
    assert two.runs("main") == {"a", "b"}


@pytest.mark.parametrize("ref", ["nowhere", "", "--output=x", "^HEAD", "HEAD..main", "HEAD:src", "a\nb"])
def test_a_ref_that_cannot_be_read_runs_everything(two, ref):
    assert two.runs(ref) == "everything"
    assert two.plan(ref).changes.unread
    assert two.git("status", "--porcelain") == ""


def test_unrelated_history_and_no_repository_run_everything(two):
    stranger = two.git("commit-tree", "HEAD^{tree}", "-m", "Another root")
    assert "no history in common" in two.plan(stranger).changes.everything
    (two.path / ".git").rename(two.path.parent / "elsewhere")
    assert two.runs() == "everything"


def test_a_shallow_checkout_is_compared_with_the_base_itself(two, tmp_path):
    base = two.git("rev-parse", "HEAD")
    two.commit({"skills/b/SKILL.md": skill("b", "Better.")})
    two.git("clone", "-q", "--depth=1", two.path.as_uri(), str(tmp_path / "clone"))
    clone = Repository(tmp_path / "clone")
    assert "shallow checkout; fetch it first" in clone.plan(base, "evals").changes.everything
    clone.git("fetch", "-q", "--depth=1", "origin", base)
    assert clone.runs(base, "evals") == {"b"}
    assert clone.plan(base, "evals").changes.direct


def test_a_rename_counts_on_both_sides(two):
    two.commit({"skills/a/notes.txt": "Some notes."})
    two.git("mv", "skills/a/notes.txt", "skills/b/notes.txt")
    assert two.runs() == {"a", "b"}
    two.git("mv", "skills/b/notes.txt", "docs/notes.txt")
    assert two.runs() == {"a"}


@pytest.mark.parametrize("entry", ["../skills/*", "../skills", "../skills/*/SKILL.md", "../**/SKILL.md"])
def test_a_deleted_skill_affects_the_entry_that_named_it(two, entry):
    two.commit(
        {"evals/all.dyno.yaml": scenario("all", f"skills: '{entry}'"), "skills/c/SKILL.md": skill("c")}
    )
    two.git("rm", "-rq", "skills/c")
    assert two.runs() == {"all"}


def test_a_deleted_scenario_file_runs_everything(two):
    two.git("rm", "-q", "evals/b.dyno.yaml")
    assert two.runs() == "everything"


def test_a_mode_counts_and_a_mere_touch_does_not(two):
    os.utime(two.path / "src/app.py", (1, 1))
    (two.path / "skills/b/SKILL.md").chmod(0o755)
    assert two.runs() == {"b"}


@pytest.mark.parametrize("name", ["a b", "ü\r\n", "*", '"', "-x", "[a]", os.fsdecode(b"\xff")])
def test_odd_names(two, name):
    two.write({f"skills/a/{name}": "odd"})
    assert two.plan().changes.paths == (f"skills/a/{name}",)
    two.commit()
    assert two.runs("HEAD~") == {"a"}


def test_a_commands_output_counts_only_where_it_is_claimed(two):
    two.write({"run.log": "said", "out.json": ""})
    assert two.runs() == set()
    two.write({"skills/a/expected.out": "wanted"})
    assert two.runs() == {"a"}


def test_a_submodule_affects_what_lies_in_it(two, tmp_path):
    inner = Repository(tmp_path / "inner")
    inner.path.mkdir()
    inner.git("init", "-q")
    inner.commit({"skills/c/SKILL.md": skill("c"), "x.json": "{}"})
    two.git("submodule", "add", "-q", str(inner.path), "docs/vendor")
    two.commit(
        {
            "evals/c.dyno.yaml": scenario("c", "skills: ../docs/vendor/skills/c"),
            "evals/d.dyno.yaml": scenario("d", "inputs: '../**/x.json'"),
        }
    )
    assert two.runs() == set()
    assert two.after_editing("docs/vendor/skills/c/SKILL.md") == {"c", "d"}
    Repository(two.path / "docs/vendor").commit({"x.json": "[]"})
    two.commit()
    assert two.runs("HEAD~") == {"c", "d"}
