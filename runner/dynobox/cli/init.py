"""`dynobox init`"""

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path

import click

from dynobox.capture import captured
from dynobox.check.first_files import Survey, scenario_text, suite_additions, survey, tally
from dynobox.cli.check import NOTICE
from dynobox.engine.parts import Parts
from dynobox.harnesses.registry import HARNESSES
from dynobox.records.errors import DynoboxError
from dynobox.records.pins import Pin
from dynobox.records.plan import DEFAULT_HARNESS
from dynobox.suite.discover import repository_root
from dynobox.text import first_few, inert

SCENARIO, SUITE = "scenarios/first.dyno.yaml", "dynobox.yaml"
PIPELINE, JOBS = ".gitlab-ci.yml", ".gitlab/dynobox.yml"
_FIRST_FILES = {SCENARIO: "scenario.yaml", SUITE: "suite.yaml"}
TEMPLATES = _FIRST_FILES | {".github/workflows/dynobox.yml": "workflow.yml"}
CI_TEMPLATES = {
    "github": TEMPLATES,
    "gitlab": _FIRST_FILES | {JOBS: "gitlab-jobs.yml", PIPELINE: "gitlab-pipeline.yml"},
}


def _pin(text: str) -> Pin:
    pin, known = Pin.parse(text), [name for name, each in HARNESSES.items() if each.package]
    if pin.harness not in known:
        raise ValueError(f"{pin.harness!r} is not one of {', '.join(known)}")
    return pin


@click.command()
@click.option("--yaml", is_flag=True, expose_value=False, help="Write the scenario as YAML (the default).")
@click.option(
    "--harness",
    "pin",
    type=_pin,
    metavar="NAME[@VERSION]",
    help=f"The agent CLI to start with. Default: those that the repository is for, or {DEFAULT_HARNESS}.",
)
@click.option(
    "--ci",
    type=click.Choice(list(CI_TEMPLATES)),
    default="github",
    show_default=True,
    help="The CI system to write for.",
)
@click.option("--force", is_flag=True, help="Replace files that exist.")
def command(pin: Pin | None, ci: str, force: bool) -> None:
    """Write a scenario, a suite file and a CI workflow. Run it in the repository's root.

    If the repository ships skills, hooks or other agent files, the suite checks them all, and the scenario
    is about one of them.
    """
    templates = dict(CI_TEMPLATES[ci])
    if os.path.lexists(PIPELINE):  # it holds the user's other jobs, so not even --force replaces it
        templates.pop(PIPELINE, None)
    taken = list(filter(os.path.lexists, templates))
    if taken and not force:
        raise DynoboxError(f"nothing was written, because of {', '.join(taken)}; to replace, add --force")
    root, branch, harness = Path.cwd(), _default_branch(), pin.harness if pin else None
    found = survey(root, list(HARNESSES.values()), Parts().vocabulary().plugin_formats, harness)
    harnesses = found.harnesses or [harness or DEFAULT_HARNESS]
    # In a branch filter, + and ! are operators.
    values = {
        "HARNESS": harnesses[0],
        "TARGETS": str(pin) if pin else ", ".join(harnesses),
        "BRANCH": json.dumps(re.sub(r"[+!]", r"\\\g<0>", branch), ensure_ascii=False),
    }
    texts = {name: _filled(template, values) for name, template in templates.items()}
    top = repository_root(root) or root
    if top != root:
        texts = {name: _for_subfolder(text, root.relative_to(top).as_posix()) for name, text in texts.items()}
    more = suite_additions(found, named=pin, in_subfolder=top != root)
    texts[SUITE] += "".join(f"{each}\n" for each in more)
    if found.starter:
        texts[SCENARIO] = scenario_text(found.starter, (root / SCENARIO).parent)
    for name, text in texts.items():
        file = Path(name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)  # a link is replaced, not written through
        file.write_text(text, encoding="utf-8")
        click.echo(f"wrote {name}")
    for line in _findings(found, harness):
        click.echo(inert(line))
    steps = ["Run `dynobox run --install`. It needs no key."]
    if top != root:
        moved = " and ".join(name for name in texts if name not in _FIRST_FILES)
        steps.append(f"Move {moved} to the repository's root, {os.path.relpath(top)}: CI looks only there.")
    if ci == "github":
        click.echo(inert(f"The workflow runs on pull requests, in a merge queue, and on pushes to {branch}."))
        steps += (
            "Commit these files and open a pull request.",
            "In the repository's rules, make `gate` a required status check.",
        )
    else:
        if PIPELINE not in texts:
            steps += (
                f"See that your {PIPELINE} has `include: [{{local: {JOBS}}}]` and the stage `test`.",
                "If it has jobs for merge requests, give it `workflow: rules` too. Without those, GitLab "
                "leaves dynobox out of the pipeline that decides the merge.",
            )
        steps += (
            "Commit these files and open a merge request.",
            "In the project's merge request settings, turn on `Pipelines must succeed`.",
        )
    click.echo("\n".join(["", "Next:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1))]))


def _filled(template: str, values: Mapping[str, str]) -> str:
    text = (files("dynobox.cli") / "templates" / template).read_text(encoding="utf-8")
    return re.sub("|".join(values), lambda found: values[found[0]], text)


def _for_subfolder(text: str, folder: str) -> str:
    """A CI job starts in the repository's root, where it would not find the suite file."""
    as_input = f"working-directory: {json.dumps(folder, ensure_ascii=False)}"
    text = re.sub(r"(?m)^( +)command: (?:plan|run)$", lambda found: f"{found[0]}\n{found[1]}{as_input}", text)
    return text.replace("dynobox plan ", f"dynobox plan {shlex.quote(f'./{folder}')} ")


def _findings(found: Survey, harness: str | None) -> Iterator[str]:
    if not found.things:
        what = f"Found no agent files that {harness} reads" if harness else "Found no agent files"
        yield f"{what}, so the suite has no `check` tier. `dynobox check` says where it looks."
    else:
        yield f"Found {tally(found.things)}, for {', '.join(found.harnesses)}."
        yield (
            f"The tier `check` tries each of them. {NOTICE}"
            if found.checkable
            else "None can be tried here, so the suite has no `check` tier. `dynobox check` says why."
        )
    if found.samples:
        yield f"Left out as test fixtures or examples: {first_few(found.samples, len(found.samples))}."
    if found.documentation:
        names = first_few(found.documentation, len(found.documentation))
        yield f"Listed under `ignore`, so that a change to them does not run everything: {names}."
    yield (
        f"The scenario is about the {found.starter.title}. Its comments say what to claim next."
        if found.starter
        else "The scenario is an example, and uses nothing of this repository."
    )


def _default_branch() -> str:
    """Git knows it only in a clone. Elsewhere a usual name is likelier than the branch in hand."""
    if head := _git("symbolic-ref", "refs/remotes/origin/HEAD"):
        return head.removeprefix("refs/remotes/origin/")
    for place in ("refs/remotes/origin", "refs/heads"):
        for name in ("main", "master", "trunk", "develop"):
            if _git("rev-parse", "--verify", f"{place}/{name}"):
                return name
    return _git("branch", "--show-current") or "main"


def _git(*arguments: str) -> str:
    try:
        done = captured(["git", *arguments])
    except OSError:
        return ""
    return "" if done.returncode else done.stdout.strip()
