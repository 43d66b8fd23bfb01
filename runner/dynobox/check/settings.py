"""Reads the hooks and MCP servers in a settings file, with their lines."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dynobox.frozen import frozen
from dynobox.harnesses.common.plugins.json_files import json_file, texts, without_comments
from dynobox.harnesses.stream import Json, table, tables, text
from dynobox.logs import read_linked
from dynobox.records.shipping import Shipping
from dynobox.records.source import Source
from dynobox.suite.validation.slips import slip_of

_PLACE = re.compile(r":(\d+) is not valid JSON|\(at line (\d+)")
_TEXT_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[]}])')
LENIENT = Shipping(comments=True, trailing_commas=True)


@frozen
class HookEntry:
    event: str
    matcher: str
    fields: Json
    source: Source

    @property
    def command(self) -> str:
        line = _line(self.fields)
        return " ".join((line, *texts(self.fields.get("args")))).strip()


def _line(hook: Json) -> str:
    return text(hook.get("bash")) or text(hook.get("command")) or text(hook.get("exec"))


def read_settings(file: Path) -> tuple[Json, str]:
    """Its keys, and why it has none."""
    if file.suffix != ".toml":
        return json_file(file, mark_ok=True)
    try:
        return tomllib.loads(read_linked(file).removeprefix("\ufeff")), ""
    except (ValueError, RecursionError) as error:
        return {}, f"{file} is not valid TOML: {error}"


def read_as(file: Path, shipping: Shipping) -> tuple[Json, str]:
    """Likewise, with what that CLI allows beyond JSON."""
    if file.suffix == ".toml" or not shipping.comments:
        return read_settings(file)
    return json_file(file, mark_ok=True, plain=_plain if shipping.trailing_commas else without_comments)


def _plain(content: str) -> str:
    return _TEXT_OR_LAST_COMMA.sub(r"\1", without_comments(content))


def line_of_fault(fault: str) -> int:
    return int(found[1] or found[2]) if (found := _PLACE.search(fault)) else 1


def listed_in(*manifests: Path) -> list[Json]:
    """The entries of those that are marketplaces."""
    return [each for file in manifests for each in tables(read_settings(file)[0].get("plugins"))]


def _holder(file: Path, entry: str) -> Json:
    """In a marketplace, that is the plugin's entry."""
    settings = read_as(file, LENIENT)[0]
    listed = (each for each in tables(settings.get("plugins")) if entry and each.get("name") == entry)
    return next(listed, settings)


class Lines:
    """Finds values in the order in which the file has them."""

    def __init__(self, file: Path) -> None:
        self._file, self._text, self._at, self._line = file, read_linked(file), 0, 1

    def next(self, value: str) -> Source:
        forms = (json.dumps(value, ensure_ascii=False), json.dumps(value), value)
        at = next((at for each in forms if (at := self._text.find(each, self._at)) >= 0), self._at)
        self._line += self._text.count("\n", self._at, at)
        self._at = at + (at > self._at)
        return Source(str(self._file), self._line)


def hooks_in(file: Path, entry: str = "") -> Iterator[HookEntry]:
    """Also those in a shape that the CLI will refuse, which must not go unseen."""
    settings, lines = _holder(file, entry), Lines(file)
    # Beside hook files there may lie the settings of their scripts.
    bare = {key: each for key, each in settings.items() if any(map(_line, tables(each)))}
    unwrapped = settings if "hook" in file.name else bare if file.parent.name == "hooks" else None
    events = table(settings.get("hooks", unwrapped or _astray(settings)))
    for event, groups in table(events.get("hooks", events)).items():
        at = lines.next(event)
        for group in _mappings(groups):
            for hook in _mappings(group["hooks"]) if "hooks" in group else [group]:
                line = _line(hook) or text(hook.get("prompt"))
                matcher = group.get("matcher") or ""
                written = matcher if isinstance(matcher, str) else json.dumps(matcher, default=str)
                yield HookEntry(event, written, hook, lines.next(line) if line else at)


def _astray(settings: Json) -> Json:
    """Events that stand at the top of a settings file, or under a misspelt key."""
    for holder in (settings, *(table(settings[key]) for key in settings if slip_of(key, ["hooks"]))):
        groups = {
            key: (x for group in tables(holder[key]) for x in tables(group.get("hooks"))) for key in holder
        }
        if events := {key: holder[key] for key, hooks in groups.items() if any(map(_line, hooks))}:
            return events
    return {}


def lacks_hooks_key(file: Path, entry: str = "") -> bool:
    return "hooks" not in _holder(file, entry)


def repeated_keys(file: Path) -> list[str]:
    """Of a JSON file. A CLI refuses it, or keeps only the last of each."""
    repeated: list[str] = []

    def note(pairs: list[tuple[str, object]]) -> None:
        repeated.extend(key for key, times in Counter(key for key, _ in pairs).items() if times > 1)

    with suppress(ValueError, RecursionError):
        json.loads(_plain(read_linked(file).removeprefix("\ufeff")), object_pairs_hook=note)
    return repeated


def _mappings(value: object) -> list[Json]:
    return [value] if isinstance(value, dict) else tables(value)


def servers_in(file: Path, key: str, entry: str = "") -> dict[str, Json]:
    """A file that is only for servers may have them at its top."""
    settings = _holder(file, entry)
    holder = settings.get(key_of_servers(file, key), settings if "mcp" in file.name else None)
    entries = (entry for each in _mappings(holder) for entry in each.items())
    found: dict[str, Json] = {name: each for name, each in entries if isinstance(each, dict)}
    # Under a misspelt key, they lie one level deeper.
    deeper = [each for each in found.values() if each and all(_is_server(x) for x in each.values())]
    return {**deeper[0]} if deeper and key not in settings else found


def key_of_servers(file: Path, key: str) -> str:
    """A settings file may have them under a misspelt key, or under that of another CLI."""
    settings = _holder(file, "")
    if key in settings or "mcp" in file.name:
        return key
    alike = (name for name, each in settings.items() if "mcp" in name.lower() and table(each))
    return next((name for name in alike if all(map(_is_server, settings[name].values()))), key)


def _is_server(value: object) -> bool:
    return isinstance(value, dict) and any(key in value for key in ("command", "url"))
