"""Loads extensions: the modules of the entry point group `dynobox`, and the suite file's `extensions`."""

import importlib
import inspect
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

from dynobox.engine.parts import KINDS, Parts, Unusable
from dynobox.harnesses.declared import with_declared
from dynobox.records.errors import ANY_FAULT, EXTENSION_MARK, DynoboxError
from dynobox.records.source import Problem, Source
from dynobox.suite.discover import SUITE_FILES, absolute, is_scenario_file
from dynobox.suite.fingerprint import digest_of
from dynobox.suite.load import Suite, extension_files, for_check, load
from dynobox.suite.reading.document import BadFile, read_text

GROUP = "dynobox"


def load_suite(
    path: Path, config: Path | None = None, *, check: bool = False, paths: Sequence[str] = ()
) -> tuple[Suite, Parts]:
    """With `check`, it has only the scenarios that are made from what PATH ships.

    With `paths`, which start at `path`, only what lies under them is read.
    """
    parts, only = _parts(path), tuple(absolute(path) / each for each in paths)
    suite = (
        for_check(path, parts.vocabulary(), only) if check else load(path, parts.vocabulary(), config, only)
    )
    has_tier = any(tier.check for tier in suite.config.tiers.values())
    if has_tier and not (check and suite.problems) and not is_scenario_file(path.name):
        from dynobox.check.tiers import with_checks

        harnesses = with_declared(parts.harnesses, suite.config.harnesses)
        suite = with_checks(suite, harnesses, checked_path(suite, path), required=check or suite.whole)
    return suite, parts


def checked_path(suite: Suite, path: Path) -> Path:
    """A whole suite checks the whole repository, wherever in it the suite lies."""
    return suite.root if suite.whole or path.name in SUITE_FILES else absolute(path)


def parts_for(path: Path) -> Parts:
    """For a command that has no suite in which to report a broken extension."""
    parts = _parts(path)
    if parts.problems:
        raise DynoboxError("\n".join(f"{each.source}: {each.message}" for each in parts.problems))
    return parts


def _parts(path: Path) -> Parts:
    parts, seen = Parts(), set[type]()
    for entry in sorted(entry_points(group=GROUP), key=lambda each: (each.name, each.value)):
        with _reporting(parts, _declared_at(entry), entry.module):
            module = importlib.import_module(entry.module)
            # The whole package counts, since the module may only gather the classes of others.
            top = sys.modules[entry.module.partition(".")[0]]
            places = list(getattr(top, "__path__", None) or [inspect.getfile(top)])
            digest = digest_of(places, Path(places[0]).parent)
            parts.installed += digest
            _register(module, digest, parts, seen)
    for file, at in dict(extension_files(path)).items():
        with _reporting(parts, at, name := f"dynobox_extension_{len(sys.modules)}"):
            if not (file.is_file() and file.suffix == ".py"):
                raise BadFile(at, f"'extensions': {file} is no .py file; paths are relative to this file")
            _register(_run_file(file, name), digest_of([str(file)], file.parent), parts, seen)
    return parts


def _run_file(file: Path, name: str) -> ModuleType:
    """Not `import`, which would leave a __pycache__ in the user's checkout."""
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    exec(compile(read_text(file), file, "exec", dont_inherit=True), vars(module))
    return module


def _register(module: ModuleType, digest: str, parts: Parts, seen: set[type]) -> None:
    start, names = Source(inspect.getfile(module)), getattr(module, "__all__", ())
    if absent := [name for name in names if not isinstance(name, str) or not hasattr(module, name)]:
        raise BadFile(start, f"`__all__` must list names that this module has, and has {absent[0]!r}")
    listed = (getattr(module, name) for name in names)
    kinds = [each for each in listed if isinstance(each, type) and set(KINDS) & set(each.__mro__)]
    if not kinds:
        raise BadFile(start, "`__all__` lists no assertion, harness, backend, instrument or reporter class")
    parts.files.append(start.file)
    for kind in (each for each in kinds if each not in seen):
        seen.add(kind)
        with _reporting(parts, _place_of(kind) or start, kind.__module__, f"{kind.__name__} "):
            parts.add(kind, digest)
            vars(sys.modules[kind.__module__])[EXTENSION_MARK] = True


@contextmanager
def _reporting(parts: Parts, at: Source, module: str, subject: str = "the extension ") -> Iterator[None]:
    """Turns any fault into a problem, at the innermost line of `module`'s package that it came through."""
    try:
        yield
    except BadFile as error:
        parts.problems.append(error.problem)
    except Unusable as error:
        parts.problems.append(Problem(at, f"{subject}{error}"))
    except ANY_FAULT as error:
        for frame, line in traceback.walk_tb(error.__traceback__):
            if frame.f_globals.get("__name__", "").partition(".")[0] == module.partition(".")[0]:
                at = Source(frame.f_code.co_filename, line)
        why = str(error).partition("\n")[0]
        if isinstance(error, SyntaxError) and error.filename and error.lineno:
            at, why = Source(error.filename, error.lineno), error.msg
        parts.problems.append(Problem(at, f"{subject}does not load: {type(error).__name__}: {why}"))


def _place_of(kind: type) -> Source | None:
    with suppress(OSError, TypeError, SyntaxError):
        return Source(inspect.getfile(kind), inspect.getsourcelines(kind)[1])
    return None


def _declared_at(entry: EntryPoint) -> Source:
    files = (entry.dist.files or ()) if entry.dist else ()
    found = next((each.locate() for each in files if each.name == "entry_points.txt"), None)
    if found is None:
        return Source(f"entry point '{entry.name}'")
    lines = enumerate(Path(found).read_text(encoding="utf-8").splitlines(), 1)
    return Source(str(found), next((n for n, text in lines if text.rstrip().endswith(entry.value)), 1))
