"""Adds the scenarios of a suite's `check` tiers to it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dynobox.check.scenarios import Joined
from dynobox.check.search import Search, search
from dynobox.check.selection import fits
from dynobox.records.protocols import Harness
from dynobox.records.source import Problem, Source
from dynobox.suite.keys.check import Made
from dynobox.suite.keys.config import Tier
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.load import CHECK_TIER, Suite
from dynobox.suite.reading.review import Review
from dynobox.suite.skills import SKILL_FILE


def with_checks(suite: Suite, harnesses: Mapping[str, Harness], path: Path, *, required: bool) -> Suite:
    """Unless things are `required`, a tier may find none, as when PATH names a folder of scenarios."""
    found, review = search(suite, harnesses, path), Review(suite.vocabulary)
    tiers = {name: tier for name, tier in suite.config.tiers.items() if tier.check}
    scenarios: list[Scenario] = []
    for name, tier in tiers.items():
        own = of_tier(found, name)
        if required and not any(draft.meant for each in own for draft in each.drafts):
            review.problems.append(_nothing(found, _globs(tier), tier.source))
        scenarios += (made for each in own for made in _scenario(each, name, found, review))
    problems, warnings = [], []
    for each in (each for each in found.inventory.problems if found.chosen(Path(each.source.file))):
        if reason := _accepted(each, found):
            warnings.append(replace(each, message=f"{each.message}; accepted: {reason}"))
        else:
            problems.append(each)
    chosen = (each for each in found.inventory.warnings if found.chosen(Path(each.source.file)))
    warnings += (each for each in chosen if not _accepted(each, found))
    return replace(
        suite,
        scenarios=(*suite.scenarios, *scenarios),
        problems=tuple(dict.fromkeys((*suite.problems, *problems, *review.problems))),
        warnings=(*suite.warnings, *warnings, *_stale(found)),
    )


def of_tier(found: Search, name: str) -> list[Joined]:
    """With the ids that they have in a plan."""
    tiers = found.suite.config.tiers
    prefix = f"{name}." if sum(bool(each.check) for each in tiers.values()) > 1 else ""
    return [replace(each, id=prefix + each.id) for each in found.scenarios(_globs(tiers[name]))]


def _globs(tier: Tier) -> Sequence[str]:
    return () if isinstance(tier.check, bool) else tier.check


def _scenario(each: Joined, tier: str, found: Search, review: Review) -> Iterator[Scenario]:
    data = each.data(Path(each.source.file).parent)
    data |= {"target": CHECK_TIER}  # checkouts differ in their folder's name
    review.vocabulary = replace(review.vocabulary, harnesses=tuple(found.harnesses))
    if scenario := review.validate(Scenario, data, each.source, "a scenario that `check` made"):
        meant = tuple(draft.harness for draft in each.drafts if draft.meant)
        checked = os.path.relpath(found.path, found.suite.root)
        holdings = tuple(draft.holding for draft in each.drafts if draft.holding)
        scenario._made = Made(tier, checked, meant, each.drafts[0].unsupported, holdings)
        yield scenario


def _accepted(problem: Problem, found: Search) -> str:
    """The reason, if it is."""
    file, suite = Path(problem.source.file), found.suite
    accepting = (each for each in suite.config.check.accept if fits([each.path], suite.directory, file))
    return next((each.reason for each in accepting if each.finding in problem.message), "")


def _stale(found: Search) -> Iterator[Problem]:
    if found.covers(found.suite.directory):
        files, folder = {Path(x.source.file) for _, own in found.stock for x in own}, found.suite.directory
        said = (*found.inventory.problems, *found.inventory.warnings)
        for each in found.suite.config.check.accept:
            if any(fits([each.path], folder, file) for file in files):
                continue  # its claim will tell
            texts = [x.message for x in said if fits([each.path], folder, Path(x.source.file))]
            if not any(each.finding in text for text in texts):
                why = f"has no finding '{each.finding}'" if texts else "is the file of no shipped thing"
                yield Problem(each.source, f"'check.accept': '{each.path}' {why}")


def _nothing(found: Search, globs: Sequence[str], tier: Source) -> Problem:
    narrowed = f" that matches {', '.join(globs)}" if globs else ""
    return Problem(
        tier if tier.file else Source(str(found.path)),
        f"nothing to check was found in {found.path}{narrowed}\n"
        f"dynobox looked for a {SKILL_FILE}, a plugin's manifest, and project files such as AGENTS.md.\n"
        "It leaves out tests, examples, ignored files and `check.exclude`.\n"
        "Name the folder that holds yours: dynobox check PATH",
    )
