"""Which folders a scenario's `plugins` and `project` name, and which harnesses can load a plugin."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path

from dynobox.records.plugins import PluginFormat
from dynobox.records.regexes import Regex
from dynobox.suite.keys.scenario import Scenario
from dynobox.suite.keys.setting import Setting
from dynobox.suite.variables import expand

Formats = Mapping[str, Sequence[PluginFormat]]  # by harness
NOT_YET = ".dynobox/no-plugin"  # marks a folder, in the checkout of an earlier commit, that became one later
_SPECIAL = Regex(r"[\s!\"#$&'()*:;<>?\[\\\]`{|}]")  # to a shell or a CLI's install command


def copy_name(folder: Path) -> str:
    """Hooks often leave their root unquoted, and where users have it is not named after this checkout."""
    return _SPECIAL.sub("-", folder.name)


def folders_of(setting: Setting, variables: Mapping[str, str]) -> list[Path]:
    """Each one once, since a variant or backend may name it again."""
    folders = dict.fromkeys(_folder(each, setting, variables) for each in setting.plugins)
    return [each for each in folders if not os.path.exists(each / NOT_YET)]


def project_folder(scenario: Scenario, variables: Mapping[str, str]) -> Path | None:
    return _folder(scenario.project, scenario, variables) if scenario.project else None


def _folder(written: str, setting: Setting, variables: Mapping[str, str]) -> Path:
    here = os.path.dirname(setting.source.file)
    variables = {"DYNOBOX_SCENARIO_DIR": here, **variables}
    path = expand(written, expand(dict(setting.vars), variables) | variables)
    return Path(os.path.normpath(os.path.join(here, path)))


def loads(folder: Path, own: Iterable[PluginFormat], every: Formats) -> bool:
    fitting = [each for each in own if _holds(folder, each)]
    if any(not each.bare for each in fitting):
        return True
    manifests = (each for each in chain(*every.values()) if not each.bare)
    return bool(fitting) and not any(_holds(folder, each) for each in manifests)


def misplaced(folder: Path, own: Iterable[PluginFormat]) -> str | None:
    """Says which manifest lies where the CLI does not look."""
    for each in own:
        for found in chain(*(sorted(folder.glob(pattern)) for pattern in each.misplaced)):
            return f"{found} is in the wrong place; it belongs at {folder / each.file}"
    return None


def manifests(formats: Iterable[PluginFormat]) -> str:
    keys: dict[str, dict[str, None]] = {}
    for each in formats:
        if not each.bare:
            keys.setdefault(each.file, {})[each.key] = None
    return ", ".join(
        file if "" in own else f"{file} with {' or '.join(map(repr, own))}" for file, own in keys.items()
    )


def _holds(folder: Path, packed: PluginFormat) -> bool:
    key = re.compile(rf"""["']{re.escape(packed.key)}["']""")
    files = folder.glob(packed.file)
    return any(not packed.key or key.search(_text(file)) or _corrupt(file) for file in files)


def _corrupt(file: Path) -> bool:
    """The damage may have taken the key with it."""
    try:
        json.loads(_text(file).lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return file.suffix == ".json"
    return False


def _text(file: Path) -> str:
    return file.read_text("utf-8", "replace") if os.path.isfile(file) and os.access(file, os.R_OK) else ""
