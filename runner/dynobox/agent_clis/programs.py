"""Finds or installs the agent CLIs that a run's trials need."""

import os
import sys
from collections.abc import Iterable, Mapping

from dynobox.agent_clis.install import install, install_if_missing, locate
from dynobox.records.plan import PlannedTrial
from dynobox.records.protocols import Harness
from dynobox.records.wiring import Program
from dynobox.suite.keys.declared import DeclaredHarness
from dynobox.text import inert


def wanted_programs(trials: Iterable[PlannedTrial]) -> list[tuple[str, str | None]]:
    due = [trial for trial in trials if not trial.skip]
    agents = ((each.cell.harness, each.cell.version) for each in due if each.cell.harness)
    personas = ((each.persona, None) for each in due if each.persona and each.persona != each.cell.harness)
    return list(dict.fromkeys((*agents, *personas)))


def find_programs(
    trials: Iterable[PlannedTrial],
    harnesses: Mapping[str, Harness],
    declared: Mapping[str, DeclaredHarness],
    env: Mapping[str, str],
    *,
    fetch: bool,
    cache_only: bool = False,
) -> dict[tuple[str, str | None], Program]:
    """Where a version is pinned, no other takes its place."""
    programs = {}
    for name, version in wanted_programs(trials):
        own = declared.get(name)
        known = own.like if own else name
        found = _find(harnesses[known], version, env, fetch, cache_only) if known else None
        # A container's image may have the pinned version, so there the trial decides.
        if own and (found or not version or cache_only):
            found = _wrapping(own, found, shipped=bool(known and not harnesses[known].executable))
        if found:
            programs[name, version] = found
    return programs


def _find(
    harness: Harness, version: str | None, env: Mapping[str, str], fetch: bool, cache_only: bool
) -> Program | None:
    if fetch and harness.package:
        if not cache_only:
            return install_if_missing(harness, version, env, _say)
        version = install(harness, version, env, _say).version
    return locate(harness, version, {**env, "PATH": ""} if cache_only else env)


def _wrapping(declared: DeclaredHarness, inner: Program | None, *, shipped: bool) -> Program:
    """The CLI that it is like goes on PATH, so that the command can start it by name."""
    first, *rest = declared.argv()
    if "/" in first and not first.startswith("${"):
        first = os.path.join(os.path.dirname(declared.source.file), first)
    path = (os.path.dirname(inner.command[0]), *inner.path) if inner else ()
    return Program((first, *rest), inner.version if inner else None, path, wraps_python=shipped)


def _say(message: str) -> None:
    print(inert(message), file=sys.stderr, flush=True)
