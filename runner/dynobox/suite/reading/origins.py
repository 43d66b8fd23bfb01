"""What a JavaScript scenario takes from the files that defined it, though another file gathers it."""

import glob
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from dynobox.frozen import frozen
from dynobox.suite.reading.document import amended, map_text
from dynobox.suite.skills import SKILL_FILE
from dynobox.values import Located

KEY = "(origins)"  # origins.mjs writes it
_OWN_FOLDER = "${DYNOBOX_SCENARIO_DIR}/"


class OwnSkill(str):
    """An entry of `skills` that is staged under both roots, since a scenario file lies in it."""

    file: Path
    before_setup = False  # that of the whole file, after which the npm tool stages it

    @classmethod
    def around(cls, file: Path, start: Path) -> Self | None:
        for folder in file.parents:
            inside = folder.parts[-3:-1] in ((".agents", "skills"), (".claude", "skills"))
            if inside and os.path.isfile(folder / SKILL_FILE):
                skill = cls(os.path.relpath(folder, start))
                skill.file = file
                return skill
        return None


@frozen
class Gathered:
    """A scenario as if it were written in the file that is being read."""

    scenario: Located
    folders: tuple[Path, ...]  # in which its script may lie
    skills: tuple[OwnSkill, ...] = ()


def gathered(scenario: Located, file: Path) -> Gathered:
    origins = scenario.get(KEY, [])  # the innermost first
    scenario = amended(scenario, {})
    scenario.pop(KEY, None)
    here, real = file.parent, file.resolve()

    def module(name: str) -> Path:
        """Node gives real paths, and `file` may have been reached through a link."""
        return file if Path(name) == real else Path(name)

    homes = [module(each["file"]) for each in origins]
    callers = [module(each["caller"]) for each in origins]
    for origin, home in zip(origins, homes, strict=True):
        scenario = _moved(scenario, origin["paths"], home.parent, here)
    if os.path.isdir(here / "fixtures"):
        scenario.setdefault("fixtures", "fixtures")
    skills = dict.fromkeys(filter(None, (OwnSkill.around(each, here) for each in (*homes, file, *callers))))
    return Gathered(scenario, (here, *(each.parent for each in homes)), tuple(skills))


def _moved(scenario: Located, written: dict[str, Sequence[str]], home: Path, here: Path) -> Located:
    """Only what `home` wrote: the gathering file may have added paths of its own."""

    def changed(key: str, value: Any) -> Any:
        return map_text(value, lambda text: _way(text, key, home, here) if text in written[key] else text)

    changes = {key: changed(key, scenario[key]) for key in written if key in scenario and key != "mcpServers"}
    if isinstance(servers := scenario.get("mcpServers"), Located):
        changes["mcpServers"] = amended(servers, dict(_servers(servers, written["mcpServers"], home, here)))
    return amended(scenario, changes)


def _servers(servers: Located, written: Sequence[str], home: Path, here: Path) -> Iterator[tuple[str, Any]]:
    for name, server in servers.items():
        if isinstance(server, Located) and (command := str(server.get("command"))) in written:
            way = os.path.join(".", os.path.relpath(home, here))
            if "/" in command and not os.path.isabs(command) and (home / command).is_file():
                yield name, amended(server, {"command": f"{way}/{command}"})
            elif command.startswith(("./", "../")) and (home / command.split()[0]).is_file():  # a shell line
                yield name, amended(server, {"command": f"./{shlex.quote(way)}/{command}"})


def _way(path: str, key: str, home: Path, here: Path) -> str:
    """From `here`. A path that leads somewhere only from `here` was written for it, and stays."""
    rest = path.removeprefix(_OWN_FOLDER)
    if home == here or rest.startswith(("/", "~", "!", "${DYNOBOX_")):
        return path
    fixed = re.split(r"/?[^/]*[*?\[{]", rest)[0]
    if os.path.lexists(here / fixed) and not os.path.lexists(home / fixed):
        return path
    way = os.path.relpath(home, here)
    return os.path.join(glob.escape(way) if key == "inputs" else way, rest)
