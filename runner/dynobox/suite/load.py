"""Loads everything under a path into one Suite."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import field, replace
from pathlib import Path

from dynobox.frozen import frozen
from dynobox.records.source import Problem, Source
from dynobox.redaction.secrets import Secrets
from dynobox.suite.discover import SUITE_FILES, absolute, discover, matches, repository_root, suite_files
from dynobox.suite.keys.config import Config, Tier
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.passed_over import passed_over
from dynobox.suite.paths import discover_all
from dynobox.suite.reading.document import BadFile, amended, leaves, place
from dynobox.suite.reading.review import Review
from dynobox.suite.reading.scenario_file import SCRIPT_ENDING, read_scenarios
from dynobox.suite.reading.yaml_reader import read_yaml
from dynobox.suite.recorded import check_recordings
from dynobox.suite.validation.cells import check_capabilities, check_conditions
from dynobox.suite.validation.mentions import check_mentions
from dynobox.suite.validation.names import (
    check_declared,
    check_mcp_names,
    check_secret_names,
    check_services,
    check_variant_endpoints,
)
from dynobox.suite.validation.plugins import check_plugin_names, check_plugins
from dynobox.suite.validation.scenario import check_paths
from dynobox.suite.validation.tiers import check_coverage, check_references, check_selection, has_tags
from dynobox.suite.validation.turns import suite_may_go_on
from dynobox.suite.vocabulary import Vocabulary
from dynobox.values import Located

CHECK_TIER = "check"


@frozen
class Suite:
    root: Path  # of the repository, else `directory`
    directory: Path  # the suite file's folder, else PATH's
    config: Config
    config_file: Path | None
    files: tuple[Path, ...]
    scenarios: tuple[Scenario, ...]
    tier_files: Mapping[str, frozenset[str]]  # the `source.file`s that each tier's globs match
    vocabulary: Vocabulary
    problems: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    modules: tuple[str, ...] = ()  # extensions, and the files that scenario files import
    whole: bool = False  # PATH is `directory`, so that every scenario is in sight
    paths: tuple[Path, ...] = ()  # where there are several PATHs
    imports: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by scenario file
    names: Mapping[str, str] = field(default_factory=dict)  # that scenario files give themselves
    causes: Mapping[str, tuple[Problem, ...]] = field(default_factory=dict)  # why each did not load

    def holds(self, tier: str, scenario: Scenario) -> bool:
        if scenario.made:
            return scenario.made.tier == tier
        return scenario.source.file in self.tier_files[tier] and has_tags(self.config.tiers[tier], scenario)


def extension_files(path: Path) -> list[tuple[Path, Source]]:
    """What the suite file lists under `extensions`, and where. `load` reports what is wrong with the key."""
    path = absolute(path)
    for file in suite_files(path if path.is_dir() else path.parent)[:1]:
        with suppress(BadFile):
            if isinstance(data := read_yaml(file, Review()), Located):
                written = leaves(data.get("extensions"), place(data, "extensions", data.source))
                names = ((str(name), at) for name, at in written if name and "\0" not in str(name))
                return [(Path(os.path.normpath(file.parent / name)), at) for name, at in names]
    return []


def load(
    path: Path, vocabulary: Vocabulary, config: Path | None = None, paths: tuple[Path, ...] = ()
) -> Suite:
    """What is wrong inside files is in `problems`. A missing `path` or a bad `config` raises DynoboxError."""
    path = absolute(path)
    if path.name in SUITE_FILES:
        path = path.parent
    folder = path if path.is_dir() else path.parent
    found = discover_all(paths, config) if paths else discover(path, config)
    review = Review(vocabulary, [*found.problems, *vocabulary.problems])
    config_file, *rivals = suite_files(folder) or (None,)
    for rival in rivals:
        review.refuse(
            Source(str(rival)), f"there is also a {SUITE_FILES[0]} in this folder; keep one of them"
        )
    directory = config_file.parent if config_file else folder
    in_sight = directory in (paths or (path,))
    declared, absent, scenarios = None, Config.absent(), []
    if not vocabulary.problems:  # or each use of what a broken extension adds would be an error too
        declared = _read_config(config_file, review) if config_file else absent
        review.secret_names = declared.secret_names if declared else ()
        review.may_go_on = not declared or suite_may_go_on(declared)
        review.suite_env = [pair for each in (declared or absent).settings for pair in each.env.items()]
        scenarios = [scenario for file in found.files for scenario in read_scenarios(file, review)]
    # Under a broken suite file nothing runs: its tiers may be what keeps scenarios off live models.
    tier_files: dict[str, frozenset[str]] = dict.fromkeys(absent.tiers, frozenset())
    inner, misspelt = _inner_suites(directory, found.files), set[str]()
    if declared:
        narrowed = not in_sight and any(tier.scenarios for tier in declared.tiers.values())
        everything = {*found.files, *(discover(directory, config).files if narrowed else ())}
        tier_files = _tier_files(declared, directory, found.files, everything, review)
        check_coverage(declared, scenarios, tier_files, review)
        if whole := in_sight and not review.problems:
            check_selection(declared, scenarios, review)
            check_variant_endpoints(declared, scenarios, review)
        misspelt = _check_names(declared, scenarios, inner, review, whole=whole)
        check_secret_names(declared, scenarios, review)
        check_recordings(declared, directory, scenarios, review)
    else:
        check_mcp_names(None, scenarios, review)
    for file in inner:
        review.warn(
            Source(str(file)), "these tiers are not used; give this file's folder as PATH to use them"
        )
    review.warnings += passed_over(found, review.modules)
    if all(each.is_dir() for each in paths or (path,)) and not review.problems:
        _check_scripts(scenarios, review)
    guarded, secrets = _with_secrets(scenarios, (declared or absent).secret_names, os.environ)
    secrets |= Secrets(review.secrets)
    return Suite(
        root=repository_root(folder) or directory,
        directory=directory,
        config=declared or absent,
        config_file=config_file,
        files=found.files,
        scenarios=tuple(each for each in guarded if misspelt.isdisjoint(_files_of(each, config_file))),
        tier_files=tier_files,
        vocabulary=vocabulary,
        problems=_redacted(_in_order(review.problems), secrets),
        warnings=_redacted(_in_order(review.warnings), secrets),
        modules=tuple(sorted(review.modules)),
        whole=in_sight,
        paths=paths,
        imports=review.imports,
        names={file: secrets.text(name) for file, name in review.names.items()},
        causes={file: _redacted(_in_order(own), secrets) for file, own in review.causes.items()},
    )


def for_check(path: Path, vocabulary: Vocabulary, paths: tuple[Path, ...] = ()) -> Suite:
    """With no scenario file, and only the `check` tiers of the suite file, or one in their place."""
    path = absolute(path)
    folder, review = path if path.is_dir() else path.parent, Review(vocabulary, [*vocabulary.problems])
    file = next(iter(suite_files(folder)), None)
    config = (file and not review.problems and _read_config(file, review)) or Config.absent()
    alone = {"needs": (), "events": (), "scenarios": (), "tags": ()}
    tiers = {name: tier.model_copy(update=alone) for name, tier in config.tiers.items() if tier.check}
    config = config.model_copy(update={"tiers": tiers or {CHECK_TIER: Tier(check=True)}})
    directory = file.parent if file else folder
    root, no_files = repository_root(folder) or directory, dict.fromkeys(config.tiers, frozenset[str]())
    problems, modules = _in_order(review.problems), tuple(sorted(review.modules))
    return Suite(
        root, directory, config, file, (), (), no_files, vocabulary, problems, modules=modules, paths=paths
    )


def _read_config(file: Path, review: Review) -> Config | None:
    before, vocabulary = len(review.problems), review.vocabulary
    try:
        data = read_yaml(file, review)
    except BadFile as error:
        review.problems.append(error.problem)
        return None
    if isinstance(data, Located) and isinstance(own := data.get("harnesses"), Located):
        review.vocabulary = replace(vocabulary, harnesses={*vocabulary.harnesses, *own})
    for key in ("tiers", "variants", "backends"):
        if isinstance(data, Located) and isinstance(entries := data.get(key), Located):
            named = {
                name: _placed(entry, place(entries, name, data.source)) for name, entry in entries.items()
            }
            data = amended(data, {key: amended(entries, named)})
            for entry in named.values() if key == "variants" else ():
                if isinstance(entry, Located):
                    check_paths(entry, file.parent, review)
                    own = entry.get("harnesses")
                    for each in (entry, *(own.values() if isinstance(own, Located) else ())):
                        if isinstance(each, Located):
                            check_plugins(each, file.parent, review)
    config = review.validate(Config, {} if data is None else data, Source(str(file)), "the suite file")
    if config:
        check_declared(config, vocabulary, review)
        check_references(config, review)
        review.modules.update(os.path.normpath(file.parent / name) for name in config.extensions)
    return config if len(review.problems) == before else None


def _placed(entry: object, source: Source) -> object:
    """A tier, variant or backend is where its name is, and needs no keys."""
    if entry is not None and not isinstance(entry, Located):
        return entry
    placed = Located(entry or {})
    placed.source, placed.lines = source, entry.lines if entry else {}
    return placed


def _tier_files(
    config: Config, directory: Path, files: Sequence[Path], everything: Collection[Path], review: Review
) -> dict[str, frozenset[str]]:
    parts = {file: file.relative_to(directory).parts for file in everything}
    result = {}
    for name, tier in config.tiers.items():
        chosen = set(files) if tier.takes_files and not tier.scenarios else set()
        for glob in tier.scenarios:
            matched = {file for file in everything if matches(glob, parts[file])}
            if not matched:
                message = (
                    f"tier '{name}': '{glob}' matches no scenario file; globs start at this file's folder"
                )
                review.refuse(tier.source, message)
            chosen |= matched
        result[name] = frozenset(str(file) for file in files if file in chosen)
    return result


def _check_names(
    config: Config, scenarios: Sequence[Scenario], inner: Collection[Path], review: Review, *, whole: bool
) -> set[str]:
    """Gives the files with a wrong name, whose trials must not pass or skip by way of it."""
    before = len(review.problems)
    check_conditions(config, scenarios, review, whole=whole)
    check_plugin_names(config, scenarios, review)
    # An unused suite file may declare the backend that its own scenarios ask for.
    ours = (
        each for each in scenarios if not any(file.parent in Path(each.source.file).parents for file in inner)
    )
    check_capabilities(config, ours, review)
    check_mentions(config, scenarios, review)
    check_services(scenarios, config.settings, review)
    check_mcp_names(config, scenarios, review)
    return {problem.source.file for problem in review.problems[before:]}


def _files_of(scenario: Scenario, config_file: Path | None) -> set[str]:
    return {str(config_file), scenario.source.file, *(step.source.file for step in scenario.script or ())}


def _inner_suites(directory: Path, files: Iterable[Path]) -> list[Path]:
    inner = {
        folder for file in files for folder in file.parents[: len(file.parts) - len(directory.parts) - 1]
    }
    return list(filter(os.path.exists, (folder / name for folder in inner for name in SUITE_FILES)))


def _check_scripts(scenarios: Sequence[Scenario], review: Review) -> None:
    used = {step.source.file for scenario in scenarios for step in scenario.script or ()}
    used |= {
        str(Path(each.source.file).with_name(each.id + SCRIPT_ENDING)) for each in scenarios if each.script
    }
    for folder in {Path(scenario.source.file).parent for scenario in scenarios}:
        for script in folder.glob(f"[!.]*{SCRIPT_ENDING}"):
            if str(script) not in used:
                name = script.name.removesuffix(SCRIPT_ENDING)
                review.warn(
                    Source(str(script)), f"not used: no agent scenario in this folder has the id '{name}'"
                )


def _in_order(found: Iterable[Problem]) -> tuple[Problem, ...]:
    """Once each, although every case of a scenario repeats its mistakes."""
    return tuple(sorted(dict.fromkeys(found), key=lambda each: (each.source.file, each.source.line)))


def _with_secrets(
    scenarios: Sequence[Scenario], listed: Collection[str], env: Mapping[str, str]
) -> tuple[tuple[Scenario, ...], Secrets]:
    """The scenarios, each knowing its secrets, and the secrets of them all."""
    host = Secrets.among(env.items(), listed)
    guarded, names = [], dict[str, str]()
    for scenario in scenarios:
        variables = (*dict(scenario.vars).items(), *dict(scenario.env).items())
        own = Secrets.among(((name, value) for name, value in variables if "${" not in value), listed)
        names.update(own.names)
        if host or own:
            # Every job must plan the same skip, whichever secrets its environment has.
            scenario = scenario.model_copy(update={"skip": own.value(scenario.skip)})
            scenario._secrets = host | own
        guarded.append(scenario)
    return tuple(guarded), host | Secrets(names)


def _redacted(problems: Sequence[Problem], secrets: Secrets) -> tuple[Problem, ...]:
    return tuple(replace(problem, message=secrets.text(problem.message)) for problem in problems)
