"""The project's files that a scenario names by way of its own folder or the suite's."""

import os
from collections.abc import Iterator

from dynobox.assertions.registry import of_family
from dynobox.records.regexes import Regex
from dynobox.suite.keys.setting import Setting
from dynobox.suite.load import Suite
from dynobox.suite.variables import expand

_PLACE = r"\$\{?(DYNOBOX_(?:SCENARIO|SUITE)_DIR)\}?"
_BARE = Regex(rf"""(>\s*["']?)?{_PLACE}["']?/([\w./@+-]+)""")
_QUOTED = Regex(rf'(>\s*)?"{_PLACE}/([^"$\n]+)"')
_RELATIVE = Regex(r"(?<![\w./@+}$-])[\w.][\w./@+-]*")


def places_of(setting: Setting, suite: Suite) -> dict[str, str]:
    folder = os.path.dirname(setting.source.file)
    return {"DYNOBOX_SCENARIO_DIR": folder, "DYNOBOX_SUITE_DIR": str(suite.directory)}


def named_in(text: str, setting: Setting, suite: Suite) -> Iterator[str]:
    """Not after `>`: what a trial writes there is not given to it."""
    places = places_of(setting, suite)
    for redirected, place, rest in (*_BARE.findall(text), *_QUOTED.findall(text)):
        if not redirected:
            yield os.path.normpath(os.path.join(places[place], rest))


def checkers(setting: Setting, suite: Suite, only: str | None = None) -> Iterator[str]:
    """Those that its verify commands name, or `only` the claims of one type."""
    folder = os.path.dirname(setting.source.file)
    for claim in (each for each in of_family("verify", setting.assertions) if only in (None, each.type)):
        command = expand(str(claim.command), setting.vars)
        yield from named_in(command, setting, suite)
        if claim.type == "verify.evidence":  # it runs in the scenario's folder
            words = (os.path.normpath(os.path.join(folder, each)) for each in _RELATIVE.findall(command))
            yield from filter(os.path.isfile, words)
