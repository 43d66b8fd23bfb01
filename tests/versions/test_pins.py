"""`HARNESS@VERSION` in plans."""

import pytest

from dynobox.engine.planning import prepare
from dynobox.records.errors import UsageError
from dynobox.records.pins import precedence
from dynobox.records.plan import Filters

pytestmark = pytest.mark.quick
SCENARIO = (
    "scenarios: [{id: a, prompt: p, script: [{say: x}], assertions: [{type: artifact.exists, path: a}]}]"
)
NO_VERSIONS = [
    "", "1", "1.2", "^1.2.3", "1.2.3 || 2", "next", "--force", "../x", "/tmp/x", "file:x", "npm:x@1.0.0",
    "http://127.0.0.1/x.tgz", "1.2.3-x.tgz", "1.2.3-x.TAR.gz", "1.2.3/x", "1.2.\u0663", "1.2.3-" + "x" * 300,
]  # fmt: skip


def plan(project, tier="", file="", **filters):
    project.write({"a.dyno.yaml": f"{file}\n{SCENARIO}", "dynobox.yaml": f"tiers: {{t: {{{tier}}}}}"})
    return prepare(project.path, Filters(**filters)).plan


@pytest.mark.parametrize(
    ("tier", "file", "flags", "columns"),
    [
        ("", "", ("codex@1.0.0", "codex@latest", "codex"), ["codex@1.0.0", "codex@latest", "codex"]),
        ("harnesses: [codex@1.0.0, {id: codex@2.0.0-rc.1}]", "", (), ["codex@1.0.0", "codex@2.0.0-rc.1"]),
        ("", "harnesses: [codex@1.0.0, codex]", (), ["codex@1.0.0", "codex"]),
        ("harnesses: codex", "harnesses: [codex@1.0.0, codex@2.0.0]", (), ["codex@1.0.0", "codex@2.0.0"]),
        ("harnesses: codex@3.0.0", "harnesses: codex@1.0.0", (), ["codex@3.0.0"]),
        ("harnesses: [codex@1.0.0, codex@2.0.0, pi]", "", ("codex",), ["codex@1.0.0", "codex@2.0.0"]),
        ("harnesses: [codex@1.0.0, codex@2.0.0]", "", ("codex@3.0.0",), ["codex@3.0.0"]),
        ("harnesses: [{id: codex, model: m}]", "", ("codex@3.0.0",), ["codex@3.0.0 · m"]),
        ("harnesses: [{id: codex@1.0.0, model: m}, codex@2.0.0]", "", ("codex@1.0.0",), ["codex@1.0.0 · m"]),
        ("harnesses: [codex@1.0.0, codex, pi], exclude: {harness: codex}", "", (), ["pi"]),
        ("harnesses: [codex@1.0.0, codex], exclude: {harness: codex@1.0.0}", "", (), ["codex"]),
        ("harnesses: codex, include: {harness: codex@1.0.0}", "", (), ["codex", "codex@1.0.0"]),
        (
            "harnesses: [codex@1.0.0, codex@2.0.0], include: {harness: codex, model: m}",
            "",
            (),
            ["codex@1.0.0", "codex@2.0.0", "codex@1.0.0 · m", "codex@2.0.0 · m"],
        ),
    ],
)
def test_the_cells_have_the_versions_that_are_named(project, tier, file, flags, columns):
    made = plan(project, tier, file, harnesses=flags)
    assert not made.problems
    assert [each.cell.column.removesuffix(" · scripted") for each in made.trials] == columns
    assert len({each.id for each in made.trials}) == len(columns)


def test_both_spellings_give_one_trial_id(project):
    short, long = (plan(project, f"harnesses: [{x}]") for x in ("codex@1.0.0", "{id: codex, version: 1.0.0}"))
    assert short.trials[0].id == long.trials[0].id


@pytest.mark.parametrize("version", NO_VERSIONS)
def test_only_one_release_can_be_named(project, version):
    with pytest.raises(UsageError, match="after @ give a full version"):
        plan(project, harnesses=(f"codex@{version}",))
    for key in (f"harnesses: ['codex@{version}']", f"exclude: {{harness: 'codex@{version}'}}"):
        (problem,) = plan(project, key).problems
        assert str(problem.source) == "dynobox.yaml:1"
        assert "after @ give a full version" in problem.message or len(version) > 100


@pytest.mark.parametrize(
    ("tier", "said"),
    [
        ("harnesses: [{id: codex@1.0.0, version: 2.0.0}]", "not both"),
        ("harnesses: [codx@1.0.0]", "unknown harness 'codx'"),
        ("exclude: {harness: codx@1.0.0}", "unknown harness 'codx'"),
    ],
)
def test_a_slip_is_named(project, tier, said):
    (problem,) = plan(project, tier).problems
    assert said in problem.message


def test_a_claim_can_be_for_one_release_but_not_for_the_latest(project):
    def claims(version):
        limited = f"path: a}}, {{type: artifact.exists, path: b, when: {{harness: codex@{version}}}}}"
        project.write({"a.dyno.yaml": SCENARIO.replace("path: a}", limited)})
        return prepare(project.path, Filters(harnesses=("codex@1.0.0", "codex@2.0.0"))).plan

    first, second = claims("1.0.0").trials
    assert len(first.claims) == len(second.claims) + 1
    assert "names no one release" in claims("latest").problems[0].message


def test_versions_sort_by_number_and_prereleases_come_first():
    ordered = ["1.9.0", "1.10.0-alpha", "1.10.0-alpha.2", "1.10.0-alpha.10", "1.10.0-alpha.x", "1.10.0"]
    assert sorted(sorted(ordered), key=precedence) == ordered
