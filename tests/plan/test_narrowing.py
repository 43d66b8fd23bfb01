"""`--tag` and several PATHs."""

from dataclasses import replace
from pathlib import Path

import pytest

from dynobox.engine.planning import prepare, prepare_again
from dynobox.records.errors import DynoboxError, UsageError
from dynobox.records.plan import Filters
from dynobox.store.plans import read_plan, write_plan
from dynobox.suite.paths import gathered

pytestmark = pytest.mark.quick
SKILL = "---\nname: {0}\ndescription: Use when asked for {0}.\n---\nSay {0}.\n"


@pytest.fixture(autouse=True)
def suite(project, monkeypatch):
    tags = {"a": "fast", "a/deep": "slow", "b": "fast, git", "c": "slow"}
    project.write(
        {
            f"{folder}/x.dyno.yaml": f"scenarios: [{{name: {Path(folder).name}, tags: [{own}], run: 'true'}}]"
            for folder, own in tags.items()
        }
    )
    project.write({"dynobox.yaml": "tiers: {unit: {}}", "empty/notes.md": "", ".git/HEAD": ""})
    monkeypatch.chdir(project.path)


def plan_of(*written, check=False, **filters):
    path, paths = gathered([Path(each) for each in written])
    return prepare(path or Path(), Filters(paths=paths, **filters), check=check).plan


def names(plan):
    assert not plan.problems
    return sorted(each.cell.scenario.id for each in plan.trials)


def test_new_filters_leave_what_a_released_id_hashes():
    assert repr(Filters()) == (
        "Filters(tiers=(), scenarios=(), harnesses=(), models=(), variants=(), backends=(), "
        "iterations=None, permission_mode=None)"
    )
    everything = plan_of(tags=("fast", "slow"))
    assert names(everything) == names(plan_of()) and everything.id != plan_of().id


@pytest.mark.parametrize(
    ("written", "filters", "expected"),
    [
        ((), {"tags": ("git", "slow")}, ["b", "c", "deep"]),
        (("a",), {"tags": ("slow",)}, ["deep"]),
        (("b", "c/x.dyno.yaml"), {}, ["b", "c"]),
        (("a", "a/deep", "a/x.dyno.yaml", "./a/"), {}, ["a", "deep"]),
        (("dynobox.yaml", "b"), {}, ["a", "b", "c", "deep"]),
    ],
)
def test_each_chosen_scenario_is_planned_once(written, filters, expected):
    assert names(plan_of(*written, **filters)) == expected


def test_the_order_of_paths_is_not_in_the_id():
    assert plan_of("a", "b").id == plan_of("b", "a").id
    assert plan_of("a", "a").id == plan_of("a").id


def test_a_broken_file_beside_the_paths_is_not_read(project):
    project.write({"c/x.dyno.yaml": "scenarios: ["})
    assert names(plan_of("b", "a/deep")) == ["b", "deep"]


@pytest.mark.parametrize(
    ("written", "filters", "said"),
    [
        ((), {"tags": ("fast", "sloe")}, "did you mean 'slow'?"),
        ((), {"tags": ("sloe",)}, "--tag 'sloe' matches no scenario"),
        (("a", "empty"), {}, "PATH 'empty' matches no scenario"),
        ((".", "empty"), {}, "PATH 'empty' matches no scenario"),
        ((), {"tags": ("git",), "scenarios": ("c",)}, "no scenario matches both"),
    ],
)
def test_what_matches_nothing_is_a_problem(written, filters, said):
    (problem,) = plan_of(*written, **filters).problems
    assert said in problem.message


def test_paths_must_exist_and_share_a_suite(project):
    with pytest.raises(DynoboxError, match="gone: no such file"):
        plan_of("a", "gone")
    project.write({"b/dynobox.yaml": ""})
    with pytest.raises(UsageError, match=r"a is under dynobox\.yaml, b is under b/dynobox\.yaml"):
        plan_of("a", "b")


def test_a_saved_plan_brings_its_paths_and_tags():
    file, asked = Path("plan.json"), Filters(tags=("fast",), paths=("a", "b"))
    write_plan(plan_of("a", "b", tags=("fast",)), file)
    saved = read_plan(file)
    for path, filters in (
        (None, Filters()),
        (None, replace(asked, paths=())),
        (Path(), replace(asked, tags=())),
    ):
        assert names(prepare_again(saved, file, path, filters, "", None).plan) == ["a", "b"]
    with pytest.raises(DynoboxError, match="other PATHs"):
        prepare_again(saved, file, Path(), Filters(), "", None)


def test_check_takes_several_paths_even_among_samples(project):
    folders = ("skills/one", "skills/two", "examples/three")
    project.write({f"{each}/SKILL.md": SKILL.format(Path(each).name) for each in folders})
    plan = plan_of("skills/one", "examples/three", check=True)
    assert not plan.problems
    assert {claim.thing.name for each in plan.trials for claim in each.claims if claim.thing} == {
        "one",
        "three",
    }
    (problem,) = plan_of("skills/one", "empty", check=True).problems
    assert "PATH 'empty'" in problem.message
