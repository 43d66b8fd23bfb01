"""Which folders `plugins` takes, which harnesses run them, and what of them counts in a plan."""

import subprocess

import pytest

from dynobox.engine.given import differences
from dynobox.engine.planning import prepare
from dynobox.plan.shards import cell_key
from dynobox.records.plan import Filters
from dynobox.store.plans import write_plan

MANIFEST = '{"name": "kit"}'
KIT = {"kit/.claude-plugin/plugin.json": MANIFEST}
EVERY = "[claude-code, codex, copilot, gemini, playback]"


def scenario(plugins="[kit]"):
    return {
        "a.dyno.yaml": f"""
            harnesses: {EVERY}
            scenarios:
              - name: a
                plugins: {plugins}
                prompt: Go.
                script: [{{say: Done.}}]
                assertions: [{{type: plugin.loaded, plugin: kit}}]
        """
    }


@pytest.fixture
def planned(suite_of, tmp_path):
    def write_and_plan(files):
        suite_of(files)
        project = prepare(tmp_path, Filters())
        assert not project.suite.problems
        return project

    return write_and_plan


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "does not exist"),
        ({"kit": "text"}, "is a file"),
        ({"kit/README.md": "text"}, "it has no manifest, such as .claude-plugin/plugin.json"),
        ({"kit/.claude/plugin.json": MANIFEST}, ".claude/plugin.json is in the wrong place"),
    ],
)
def test_a_folder_that_no_cli_loads_is_refused(suite_of, files, cause):
    refusals = [each for each in suite_of(scenario() | files).problems if "'plugins'" in each.message]
    assert [(each.source.line, cause in each.message) for each in refusals] == [(4, True)]


@pytest.mark.parametrize(
    ("files", "running"),
    [
        (KIT, {"claude-code", "codex", "copilot"}),
        ({"kit/.claude-plugin/plugin.json": "{,"}, {"claude-code", "codex", "copilot"}),
        ({"kit/.codex-plugin/plugin.json": MANIFEST, "kit/skills/s/SKILL.md": ""}, {"codex"}),
        ({"kit/plugin.json": MANIFEST}, {"copilot"}),
        ({"kit/commands/go.md": "Go."}, {"claude-code"}),
        ({"kit/gemini-extension.json": MANIFEST, "kit/.claude/plugin.json": ""}, {"gemini", "claude-code"}),
    ],
)
def test_the_plan_skips_only_a_format_that_is_for_others(planned, files, running):
    trials = planned(scenario() | files).plan.trials
    assert {each.cell.harness for each in trials if not each.skip} == running
    assert {each.skip.kind for each in trials if each.skip} == {"unsupported"}
    named = {each.skip.reason.partition("; these can load it: ")[2] for each in trials if each.skip} - {""}
    assert named
    assert all(running & set(each.split(", ")) for each in named)


def test_a_variant_replaces_the_plugins(planned):
    suite = """
        variants: {without: {plugins: []}, other: {plugins: [other]}, same: {}}
        tiers: {t: {harnesses: [gemini], variants: [without, other, same]}}
    """
    files = {"dynobox.yaml": suite, "other/gemini-extension.json": MANIFEST}
    trials = planned(scenario() | KIT | files).plan.trials
    assert {each.cell.variant for each in trials if each.skip} == {"same"}


def test_what_users_get_counts_in_the_plan_and_nothing_else(planned, tmp_path):
    subprocess.run(["git", "init", "-q", str(tmp_path)], check=True)

    def digests(files):
        plan = planned(files).plan
        return plan.id, plan.given[cell_key(plan.trials[0].id)]["plugins"]

    at_root = {".claude-plugin/plugin.json": MANIFEST, "guard.sh": "exit 0", ".gitignore": "*.log"}
    first = digests(scenario("[.]") | at_root)
    assert digests({"build.log": "x", "out/plan.json": "{}", "out/results.ndjson": ""}) == first
    write_plan(planned({}).plan, tmp_path / "today.json")
    assert digests({"run.out": "PASSED", "report.ndjson": ""}) == first
    assert digests({"report.ndjson": '{"schema":"dynobox.report.v2"}'}) == first
    assert digests({"said.txt": "dynobox 1.2.3 · 2 trials\n\n✗ a"}) == first
    assert digests({"b.dyno.yaml": "scenarios: [{name: b, run: ls}]"})[1] == first[1]
    seen = [digests({}), digests({"guard.sh": "exit 2"})]
    (tmp_path / "guard.sh").chmod(0o755)
    seen.append(digests({}))
    assert [len(set(each)) for each in zip(*seen, strict=True)] == [3, 3]


def test_a_job_may_leave_files_in_a_plugin_and_still_run_the_plan(planned, tmp_path):
    planned(scenario("[.]") | {".claude-plugin/plugin.json": MANIFEST, "sample.log": "a"})
    for words in (["init", "-q"], ["add", "-A"]):
        subprocess.run(["git", *words], cwd=tmp_path, check=True)
    first = planned({}).plan
    later = planned({"matrix.json": "[1]", "reports/unit.xml": "<a/>"}).plan
    assert later.id == first.id and later.given != first.given
    assert planned({"sample.log": "b"}).plan.id != first.id


def test_a_new_build_outdates_the_results_of_the_clis_that_install_it(planned, tmp_path):
    subprocess.run(["git", "init", "-q", str(tmp_path)], check=True)
    package = '{"keywords": ["opencode"], "main": "dist/main.js", "files": ["dist"]}'
    files = {name: text.replace(EVERY, "[opencode, codex]") for name, text in scenario().items()}
    first = planned(files | KIT | {"kit/package.json": package, ".gitignore": "dist"}).plan
    built, rebuilt = (planned({"kit/dist/part.js": text}).plan for text in "ab")
    assert first.id == built.id == rebuilt.id

    def changes(old, new):
        return [differences(old.given[key], new.given[key]) for key in old.given]

    assert changes(first, built) == [[], []]
    assert changes(built, rebuilt) == [["the built file kit/dist"], []]
